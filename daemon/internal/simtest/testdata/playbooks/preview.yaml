apiVersion: docket/v1
kind: Playbook
name: preview
version: 1.0.0
description: One at a time, called off when its ticket is closed, and always tidied up after.
triggers:
  - { type: command, word: preview }
lock: "preview-{{ ticket.id }}"
concurrency: 1
cancelWhen: ticket.closed
steps:
  - id: bring_up
    run: bring-up 1.0.0
    onInterrupt: { probe: is-up }
  - id: look
    approval: Does it look right?
  - id: close
    ticket: { close: true }
  - id: publish
    run: publish 1.0.0
onFailure:
  undoes: false
  steps:
    - { id: page, run: page 1.0.0, onInterrupt: repeat }
finally:
  undoes: false
  steps:
    - id: tear_down
      run: tear-down 1.0.0
      env: { OUTCOME: "{{ run.outcome }}" }
      onInterrupt: { probe: is-down }
    - id: report
      ticket: { comment: "The preview is gone: {{ run.outcome }}" }
