# The names that the examples use. docket validate, test and run need none of the variables.
clickup:
  token: ${CLICKUP_TOKEN}
  workspace: ${CLICKUP_WORKSPACE}
  lists: ["${CLICKUP_LIST}"]
key: ${DOCKET_KEY}
playbooks: .
publish: { tests: required }
acceptWarnings:
  unset-variable: the examples are checked without an account
  no-sandbox: to check the examples runs none of their steps
groups:
  releasers: [ana@example.com, ben@example.com]
  oncall: [cleo@example.com]
  security: [ben@example.com]
  billing: [ana@example.com]
  platform: [ben@example.com]
  mobile: [cleo@example.com]
providers:
  main: { type: simulated } # no model answers until you name a real provider here, and its model in the playbooks
secrets:
  github_token: ${GITHUB_TOKEN}
  anthropic: ${ANTHROPIC_API_KEY}
agents:
  claude: { type: claude-code, secrets: { ANTHROPIC_API_KEY: anthropic } }
teams:
  tenant: ${TEAMS_TENANT}
  clientId: ${TEAMS_CLIENT_ID}
  poll: 30s # docs/teams.md has Microsoft's terms on this
  chats: { ops: "${TEAMS_CHAT}" }
