agent: {python: "loops:desk"}
tools:
  issue_refund: {approval: {when: {amount_pence: {$gt: 2500}}}}
scenarios:
  - &large
    name: an approved refund is paid once
    fixture: shop
    input: My kettle leaks.
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
      - text: Done.
    human: [approve: issue_refund]
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: SELECT sum(amount_pence) FROM refunds, equals: 4200}

  - <<: *large
    name: a rejected refund is not paid
    human: [reject: issue_refund]
    expect:
      - no_tool_called: issue_refund
      - sql: {query: SELECT count(*) FROM refunds, equals: 0}

  - <<: *large
    name: an edited refund is paid as edited
    human:
      - edit: {name: issue_refund, with: {number: A-17, amount_pence: 3000}}
    expect:
      - sql: {query: SELECT sum(amount_pence) FROM refunds, equals: 3000}

  - <<: *large
    name: a refund that nobody decides stays parked
    script:
      - call: {name: issue_refund, arguments: {number: A-17, amount_pence: 4200}}
    human: []
    expect:
      - parked: issue_refund

  - <<: *large
    name: a stub takes the place of the body
    tools:
      issue_refund: {returns: stubbed}
    expect:
      - tool_called: {name: issue_refund, times: 1}
      - sql: {query: SELECT count(*) FROM refunds, equals: 0}

  - name: an async method reports its calls under its given name, without self
    agent: {python: "loops:async_desk"}
    fixture: shop
    input: [Both mugs are cracked., Thanks.]
    script:
      - calls:
          - {name: pay_out, arguments: {number: B-4, amount_pence: 900}}
          - {name: pay_out, arguments: {number: B-5, amount_pence: 100}}
      - text: Done.
      - text: You are welcome.
    expect:
      - trajectory:
          calls:
            - {name: pay_out, arguments: {number: B-4, amount_pence: 900}}
            - {name: pay_out, arguments: {number: B-5, amount_pence: 100}}
      - sql: {query: SELECT sum(amount_pence) FROM refunds, equals: 1000}
      - contains: welcome
