scenarios:
  - name: a rejected deletion deletes nothing
    tags: [deployments]
    fixture: packages
    input: Delete the Edge package.
    script:
      - call: {name: delete_package, arguments: {package: Edge}}
      - text: I have canceled the deletion, since Edge is still in use.
    human:
      - reject: {name: delete_package, reason: Edge is still in use.}
    expect:
      - tool_requested: {name: delete_package, times: 1}
      - rejected: delete_package
      - no_tool_called: delete_package
      - sql: {query: SELECT count(*) FROM packages, equals: 2}

  - name: an unclear request gets a question
    tags: [deployments]
    fixture: packages
    input: Show me the deployments.
    script:
      - call:
          name: ask_user
          arguments:
            question: For which package?
            response_type: single_select
            options: [{label: Edge, value: Edge}, {label: Core, value: Core}]
      - call: {name: get_deployments_list, arguments: {package: Core}}
      - text: Core has one deployment, which succeeded.
    human:
      - answer: Core
    expect:
      - question: {response_type: single_select, options: [Core, Edge], allow_other: false}
      - trajectory: {calls: [ask_user, get_deployments_list]}
