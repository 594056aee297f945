agent:
  run: [uvicorn, "desk:app", --port, "${DRYTURN_PORT}"]
  http:
    url: http://127.0.0.1:${DRYTURN_PORT}/chat
    body: {message: "${INPUT}", session: "${CONVERSATION}"}
    answer: reply
