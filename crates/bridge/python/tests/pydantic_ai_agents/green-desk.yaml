scenarios:
  - name: deps are bound, and last through a review
    agent: {python: "desk:with_customer"}
    fixture: shop
    tools: {refund: {approval: always}}
    input: Refund me.
    script:
      - call: {name: refund, arguments: {pence: 4200}}
      - text: That is settled.
    human: [approve: refund]
    expect:
      - tool_called: {name: refund, arguments: {pence: 4200}, args: exact}
      - sql: {query: SELECT order_id FROM refunds, equals: A-17}
  - name: an agent that a function runs has its tools reported
    agent: {python: "desk:reply"}
    input: Which is my order?
    script: [call: my_order, text: It is A-17.]
    expect: [tool_called: {name: my_order, times: 1}, no_tool_called: refund]
  - name: a sub-agent's tools are reported
    agent: {python: "desk:delegating"}
    fixture: shop
    input: Refund A-17.
    script:
      - call: {name: ask_billing, arguments: {question: Refund A-17.}}
      - call: {name: pay_out, arguments: {order: A-17, pence: 4200}}
      - text: Paid.
      - text: That is settled.
    expect:
      - tool_called: {name: ask_billing, times: 1, agent: desk}
      - tool_called: {name: pay_out, times: 1, agent: billing}
  - name: an output tool is no call
    agent: {python: "desk:structured"}
    input: What am I owed?
    script: [call: {name: final_result, arguments: {pence: 4200}}]
    expect: [no_tool_called, answer_data: {equals: {pence: 4200, reason: faulty}}]
  - name: a hand-off through an output function is a call
    agent: {python: "desk:handing_off"}
    fixture: shop
    input: Refund A-17.
    script:
      - call: {name: hand_to_billing, arguments: {question: Refund A-17.}}
      - call: {name: pay_out, arguments: {order: A-17, pence: 4200}}
      - text: Paid.
    expect:
      - tool_called: {name: hand_to_billing, times: 1}
      - tool_called: {name: pay_out, times: 1}
      - equals: Paid.
  - name: a function that is given the model's text is a call
    agent: {python: "desk:acting_on_text"}
    fixture: shop
    input: Which order?
    script: [text: A-17]
    expect: [tool_called: {name: pay_and_say, arguments: {output: A-17}}]
  - name: what the agent's own handler leaves is reviewed
    agent: {python: "desk:with_handler"}
    fixture: shop
    tools: {pay_out: {approval: {when: {pence: {$gt: 500}}}}}
    input: Refund both.
    script:
      - calls:
          - {name: pay_out, arguments: {order: A-17, pence: 100}}
          - {name: pay_out, arguments: {order: B-2, pence: 4200}}
      - text: One is settled.
    human: [reject: pay_out]
    expect: [sql: {query: SELECT pence FROM refunds, equals: 100}]
  - name: earlier turns are remembered after any crash
    agent: {python: "desk:remembering"}
    tools: {first_words: {effect: idempotent}}
    input: [I am Ada., Who am I?]
    script: [text: Hello., call: first_words, text: You are Ada.]
    crash: sweep
    expect: [tool_called: first_words, contains: Ada]

  - name: a model that stays down is given up on
    agent: {python: "quickstart:agent"}
    fixture: shop
    input: Hello.
    script: [error: 503]
    expect: [turn_failed: model_error]
