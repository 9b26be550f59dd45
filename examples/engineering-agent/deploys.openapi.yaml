openapi: 3.1.0
info: { title: Deploys, version: "1" }
security: [{ key: [] }]
paths:
  /services/{service}:
    parameters:
      - $ref: "#/components/parameters/service"
    get:
      operationId: getService
      summary: Show which version of a service is live.
      responses:
        "200": { description: The service. }
    delete:
      operationId: deleteService
      tags: [admin]
      summary: Take a service down for good.
      responses:
        "204": { description: It is gone. }
  /services/{service}/deployments:
    parameters:
      - $ref: "#/components/parameters/service"
    post:
      operationId: createDeployment
      summary: Make a version of a service live.
      parameters:
        - { name: requestedBy, in: query, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              properties:
                version: { type: string }
              required: [version]
      responses:
        "201": { description: The service with its new version. }
components:
  parameters:
    service: { name: service, in: path, required: true, schema: { type: string } }
  securitySchemes:
    key: { type: http, scheme: bearer }
