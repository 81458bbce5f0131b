apiVersion: docket/v1
kind: Playbook
name: batch
version: 1.0.0
description: Services side by side, with retries, checks and a rollback.
triggers:
  - { type: command, word: batch }
history: true
steps:
  - id: services
    parallel:
      forEach: [api, web, db]
      max: 2
      steps:
        - id: build
          run: build 1.0.0
          access: read-only
          retry: { max: 1, backoff: 20s }
        - id: push
          title: Push the image
          run: push 1.0.0
          input: { from: [build] }
          onInterrupt: { probe: is-pushed }
  - id: switch
    http:
      url: https://lb.example.test/switch
      method: POST
      headers: { Authorization: "Bearer {{ secrets.deploy_token }}" }
    checks:
      - { http: "https://api.example.test/healthz" }
      - { run: smoke }
  - id: notify
    run: notify 1.0.0
    onInterrupt: repeat
    continueOnError: true
onFailure:
  - id: rollback
    when: run.failure.step == "switch"
    run: rollback 1.0.0
