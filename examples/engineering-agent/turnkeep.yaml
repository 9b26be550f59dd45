providers:
  local:
    type: openai-compatible
    baseUrl: ${MODEL_URL}

agents:
  engineer:
    model: local/${MODEL}
    instructions: You help engineers with their issues and releases. Look a service up before you deploy it.
    tools:
      allow: [tracker_*, deploys_getService]
      ask:
        - { tool: deploys_createDeployment, always: false }

mcpServers:
  tracker:
    url: http://127.0.0.1:${TRACKER_PORT}/mcp
    # Each person signs in to the tracker, and sees only their own issues.
    auth: { type: oauth, identity: person }
    toolSettings:
      my_issues: { effect: read }

openapi:
  deploys:
    spec: deploys.openapi.yaml
    baseUrl: http://127.0.0.1:${DEPLOYS_PORT}
    headers: { Authorization: "Bearer ${DEPLOYS_KEY}" }
    exclude: { tags: admin }
    toolSettings:
      # The key is the team's, so Turnkeep tells the service who asked. The model never sees this parameter.
      createDeployment: { bind: { requestedBy: principal.user } }
