# What the board starts with. The tests follow each tour, hint by hint.
lists:
  - name: Releases
    statuses: [to do, in progress, ready to ship, shipped]
    fields: [{ name: Service, type: drop_down, options: [api, web] }]
    tickets:
      - title: Faster search in the API
        description: Adds an index on `orders`, so it comes with **a migration**.
        status: in progress
        assignee: Ana
        fields: { Service: api }
      - title: Dark mode for the web app
        status: in progress
        assignee: Cleo
        fields: { Service: web }
      - { title: Export invoices as CSV, assignee: Ben, fields: { Service: api } }
  - name: Train
    statuses: [to do, in progress, ready to ship, shipped]
    fields: [{ name: Service, type: drop_down, options: [api, web] }]
    tickets:
      - { title: Release 2.4.0, description: Takes along every ticket here that is ready to ship., assignee: Ana }
      - { title: Add an index on orders, status: ready to ship, tags: [migration], fields: { Service: api } }
      - { title: Show the order history, status: ready to ship, fields: { Service: web } }
      - { title: Filter orders by date, status: in progress, assignee: Dan, fields: { Service: web } }
      - { title: Pay by invoice, status: shipped, tags: [v2.3], fields: { Service: web } }
  - name: Bugs
    statuses: [new, triaged, ready for agent, fixing, resolved]
    tickets:
      - { title: Checkout fails with a saved card, description: "Since Tuesday, paying with a saved card ends in a 500." }
      - { title: Path traversal in tarkit, description: "tarkit before 3.2.1 writes outside the target folder when an archive holds a link." }
  - name: Operations
    statuses: [to do, in progress, done]
    tickets:
      - { title: Nightly backups }
  - name: Support
    statuses: [to do, in progress, done]
  - name: Inbox # docs/habit.md compares ticket-routing with these. They are made up.
    statuses: [to do, in progress, closed]
    tickets:
      - { title: Refund for a cancelled order }
      - { title: The API is slow on Mondays }
      - { title: Refund for a double payment, status: closed, tags: [billing], assignee: Ana }
      - { title: The API answers 502, status: closed, tags: [platform], assignee: Ben }
      - { title: Crash on Android 15, status: closed, tags: [mobile], assignee: Cleo }
      - { title: Invoice 2041 has the wrong address, status: closed, tags: [billing], assignee: Ana }
      - { title: Sign-in loops back to the start, status: closed, tags: [platform], assignee: Ben }
      - { title: Face ID fails on iOS, status: closed, tags: [mobile], assignee: Cleo }
      - { title: "Where is my receipt?", status: closed, tags: [billing], assignee: Ana }
      - { title: Outage in Frankfurt, status: closed, tags: [platform], assignee: Ben }
      - { title: No notifications on Android, status: closed, tags: [mobile], assignee: Cleo }
      - { title: "Which plan has the lowest price?", status: closed, tags: [billing], assignee: Ana }
      - { title: Webhooks arrive twice, status: closed, tags: [platform], assignee: Ben }
      - { title: Dark mode on iOS is unreadable, status: closed, tags: [mobile], assignee: Cleo }
      - { title: The price in euros is missing, status: closed, tags: [billing], assignee: Ana }
      - { title: Search speed has dropped, status: closed, tags: [platform], assignee: Ben }
      - { title: Plan view is empty on the iPhone, status: closed, tags: [mobile], assignee: Cleo }
      - { title: Send invoices to our accountant, status: closed, tags: [billing], assignee: Ana }
      - { title: The web page stays blank, status: closed, tags: [platform], assignee: Ben }
      - { title: Photos do not upload from Android, status: closed, tags: [mobile], assignee: Cleo }
      - { title: Payment failed twice, status: closed, tags: [billing], assignee: Ana }
      - { title: API keys cannot be deleted, status: closed, tags: [platform], assignee: Ben }

groups: { billing: [ana@example.com], platform: [ben@example.com], mobile: [cleo@example.com] }

tours:
  - playbook: deploy
    hints:
      - { text: Ask for a rollout, type: "!deploy api", as: Ana, ticket: Faster search in the API }
      - { text: Dan may not approve, type: "!approve", as: Dan, ticket: Faster search in the API }
      - { text: Ben may, type: "!approve", as: Ben, ticket: Faster search in the API }
      - { text: "While Migrate runs, kill the daemon. The next one finds out how far it got", kill: true }
      - { text: Or ask in Teams, type: "!deploy api", as: Cleo, chat: ops }
      - { text: And answer there, type: "!reject not today", as: Ben, chat: ops }
      - { text: "Or drag a ticket to “ready to ship”", ticket: Dark mode for the web app }
  - playbook: announce
    hints:
      - { text: Ask for a draft, type: "!announce", as: Ana, ticket: Faster search in the API }
      - { text: Send it back, type: "!revise Thanks to Cleo!", as: Ben, ticket: Faster search in the API }
      - { text: Read what the step printed, type: "!log draft", as: Ana, ticket: Faster search in the API }
      - { text: Accept the second draft, type: "!approve", as: Ben, ticket: Faster search in the API }
  - playbook: staged-release
    hints:
      - { text: "Ship a version that crashes", type: "!ship 2.4.0-broken", as: Ana, ticket: Release 2.4.0 }
      - { text: It takes two to approve, type: "!approve", as: Ben, ticket: Release 2.4.0 }
      - { text: "Watch it fail, and roll back", type: "!approve", as: Cleo, ticket: Release 2.4.0 }
      - { text: Rehearse a good one, type: "!ship 2.4.0 --dry-run", as: Ana, ticket: Release 2.4.0 }
      - { text: "Ship it. The migration is applied, so it is left out", type: "!ship 2.4.0", as: Ana, ticket: Release 2.4.0 }
      - { text: Two approve again, type: "!approve", as: Ben, ticket: Release 2.4.0 }
      - { text: "The services come up, and the tickets close", type: "!approve", as: Cleo, ticket: Release 2.4.0 }
  - playbook: roll-out
    hints:
      - { text: "staged-release uses it for each service, and for the way back. Nobody can start it by hand" }
  - playbook: cockpit
    hints:
      - { text: Leave Ana a question, type: "@Ana can the search ship today?", as: Ben, chat: ops }
      - { text: She asks what is waiting for her, type: "!cockpit", as: Ana, chat: ops }
      - { text: The answer comes to her alone, as: Ana, chat: with docket }
  - playbook: backup-check
    hints:
      - { text: "It runs each night. There are no backups here, so run it now to see a failure", type: "!backups", as: Ana, ticket: Nightly backups }
  - playbook: ticket-routing
    hints:
      - { text: "The model here only matches words. It knows none of these, so people are asked", type: "!route", as: Ana, ticket: Checkout fails with a saved card }
      - { text: An answer must fit the schema, type: "!answer sales", as: Ben, ticket: Checkout fails with a saved card }
      - { text: This one does, type: "!answer billing", as: Ben, ticket: Checkout fails with a saved card }
  - playbook: release-notes
    hints:
      - { text: "A simulated model drafts, and a real script scans the draft", type: "!notes v2.3", as: Ana, ticket: Release 2.4.0 }
      - { text: What is approved gets attached, type: "!approve", as: Ben, ticket: Release 2.4.0 }
  - playbook: vulnerability-triage
    hints:
      - { text: "The simulated model finds no package, so a stop rule calls a person", type: "!rate", as: Ana, ticket: Path traversal in tarkit }
      - { text: End the run, type: "!cancel", as: Ben, ticket: Path traversal in tarkit }
  - playbook: weekly-dependency-check
    hints:
      - { text: "It needs a repository and a coding agent, and the board reaches neither. Read it here, or run its cases with docket test" }
  - playbook: ticket-to-pull-request
    hints:
      - { text: "It needs a repository and a coding agent too. Read it here, or run its cases with docket test" }
  - playbook: support
    hints:
      - { text: Ask for help with no prefix, type: hilfe Der Drucker streikt, as: Dan, chat: ops }
      - { text: "In Teams he would just reply to the question", type: "!answer Nein", as: Dan, chat: ops }
  - playbook: plan-and-apply
    hints:
      - { text: "It needs OpenTofu and a place for its state. Read it here, or run its cases with docket test" }
