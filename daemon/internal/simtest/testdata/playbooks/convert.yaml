apiVersion: docket/v1
kind: Playbook
name: convert
version: 1.0.0
description: Long steps side by side, of which nobody may repeat one, in one run at a time.
triggers:
  - { type: command, word: convert }
concurrency: 1
steps:
  - id: both
    parallel:
      steps:
        - id: rewrite
          run: rewrite 1.0.0
        - id: measure
          run: measure 1.0.0
          access: read-only
  - id: index
    run: index 1.0.0
    timeout: 20m
finally:
  - id: unmount
    run: unmount 1.0.0
