apiVersion: docket/v1
kind: Playbook
name: survey
version: 1.0.0
description: More steps and outputs than a comment holds, which end side by side.
triggers:
  - { type: command, word: survey }
steps:
  - id: hosts
    parallel:
      forEach: [a, b, c, d, e, f, g, h, i, j, k, l, m, n]
      max: 7
      steps:
        - { id: name, value: "host-{{ item }}" }
        - { id: measure, run: measure 1.0.0, access: read-only, retry: { max: 1, backoff: 10s } }
        - { id: place, value: "{{ index }}" }
  - { id: sign_off, approval: Publish the survey? }
  - { id: publish, run: publish 1.0.0, input: { from: [hosts] } }
