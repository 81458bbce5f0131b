apiVersion: docket/v1
kind: Playbook
name: deploy
version: 1.0.0
description: Test, approve, migrate and roll out one service.
shell: strict

triggers:
  - { type: command, word: deploy, args: [service] }
  - { type: moved, to: ready to ship, lists: [Releases], input: { service: "{{ ticket.fields.Service }}" } }
  - { type: chat, word: deploy, args: [service], list: Releases, title: "Rollout for {{ event.by.name }}" }
input:
  schema: { type: object, required: [service], properties: { service: { enum: [api, web] } } }
lock: "deploy-{{ input.service }}"
announce: [ops]

# "Production" is a log file that outlives the daemon's disk.
steps:
  - id: test
    title: Test
    run: sleep 1; echo '{"commit":"4f2c1e9"}'
    access: read-only
    output: { schema: { type: object, required: [commit] } }

  - id: sign_off
    title: Sign off
    approval:
      by: [releasers]
      show: "roll out {{ input.service }} at {{ steps.test.output.commit }}?"

  - id: migrate
    title: Migrate
    run: |
      echo "migrated for $DOCKET_RUN_ID" >> ../production.log
      sleep 12
    # After a crash, docket neither guesses nor migrates twice. It asks this.
    onInterrupt: { probe: 'grep -q "migrated for $DOCKET_RUN_ID" ../production.log' }

  - id: roll_out
    title: Roll out
    run: sleep 1; echo "deployed $COMMIT" >> ../production.log
    env: { COMMIT: "{{ steps.test.output.commit }}" }

  - id: close
    title: Close
    ticket: { close: true }
