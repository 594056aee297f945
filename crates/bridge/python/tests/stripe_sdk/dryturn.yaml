env:
  STRIPE_API_KEY: sk_test_not_a_real_key
  STRIPE_API_BASE: ${DRYTURN_TOOLS_URL}
tools:
  stripe_refund:
    route: POST /v1/refunds
    parameters: {properties: {amount: {type: integer}}, required: [charge, amount]}
    approval: {when: {amount: {$gt: 2500}}}
    returns: {id: re_1, object: refund, status: succeeded}
