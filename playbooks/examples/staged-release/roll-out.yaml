apiVersion: docket/v1
kind: Playbook
name: roll-out
version: 1.0.0
description: Deploy one service and wait until it is healthy. A part of staged-release.
shell: strict
triggers:
  # Without this, any member could run it by name, with no approval and no lock.
  - { type: command, allow: ["playbook:staged-release"] }
input:
  schema:
    type: object
    required: [service, version]
    properties:
      service: { type: string }
      version: { type: string }
env: { SERVICE: "{{ input.service }}", VERSION: "{{ input.version }}" }

steps:
  - id: deploy
    run: sh platform.sh deploy "$SERVICE" "$VERSION"
    timeout: 15m
    onInterrupt: { probe: sh platform.sh runs "$SERVICE" "$VERSION" }

  - id: healthy
    title: wait until healthy
    wait:
      run: sh platform.sh health "$SERVICE"
      every: 1s
      until: output == "healthy"
      failWhen: output == "crashed"
      timeout: 10m

output: "{{ input.service }} {{ input.version }}"

tests:
  - name: it waits while the service starts
    given: &api { by: "playbook:staged-release", input: { service: api, version: 2.4.0 } }
    mock:
      deploy: {}
      healthy: [{ fail: connection refused }, { output: starting }, { output: healthy }]
    expect: { state: succeeded, calls: { deploy: 1, healthy: 3 }, output: api 2.4.0 }

  - name: a service that crashes fails it at once
    given: *api
    mock: { deploy: {}, healthy: [{ output: starting }, { output: crashed }] }
    expect: { state: failed, calls: { healthy: 2 } }

  - name: no person can run it by itself
    given: { comment: "!roll-out service=api version=2.4.0", by: ana@example.com }
    expect: { state: none }
