apiVersion: docket/v1
kind: Playbook
name: release
version: 1.2.0
description: Build, migrate, approve and roll out one service.
shell: strict
triggers:
  - { type: command, word: release, args: [service] }
input:
  schema: { type: object, required: [service], properties: { service: { enum: [api, web] } } }

# "Production" is a log file outside the daemon's folder.
steps:
  - id: build
    title: Build
    run: |
      sleep 1
      echo "built $SERVICE at 4f2c1e9" >> ../../production.log
      echo '{"commit": "4f2c1e9"}'
    env: { SERVICE: "{{ input.service }}" }
    output: { schema: { type: object, required: [commit] } }

  - id: migrate
    title: Migrate
    run: |
      sleep 1
      echo "migrated the database" >> ../../production.log
      sleep 60
    onInterrupt: { probe: grep -q migrated ../../production.log }

  - id: sign_off
    title: Sign off
    approval:
      by: [releasers]
      show: "roll out {{ input.service }} at {{ steps.build.output.commit }}?"

  - id: deploy
    title: Deploy
    run: |
      sleep 1
      echo "deployed $COMMIT" >> ../../production.log
    env: { COMMIT: "{{ steps.build.output.commit }}" }

  - id: close
    title: Close
    ticket: { close: true }
