CREATE UNIQUE INDEX one_refund_for_an_order ON refunds (number);
