openapi: 3.0.3
info: { title: "Pet\nshop", version: "1" }
servers:
  - url: https://{region}.pets.example/v1
    variables: { region: { default: eu } }
security: [{ key: [] }]
paths:
  /orders/{order-id}:
    parameters:
      - { name: order-id, in: path, required: true, schema: { type: string } }
    get:
      operationId: getOrder
      summary: One order
      parameters:
        - { name: "expand[]", in: query, schema: { type: array, items: { type: string } } }
        - { name: filter, in: query, schema: { type: object, properties: { a: { type: string } } } }
      responses: &order
        200:
          description: ""
          content: { application/json: { schema: { $ref: "#/components/schemas/order" } } }
    patch:
      security: [{ admin: [] }]
      requestBody:
        content:
          application/json:
            schema:
              required: [ship-on]
              properties:
                ship-on: { type: string, format: date }
                fee: { type: number }
      responses: *order
  /charges:
    post:
      operationId: charge_charges_post
      security: [{ key: [] }]
      requestBody:
        content:
          application/x-www-form-urlencoded:
            schema:
              required: [amount]
              properties:
                amount: { type: integer, description: In the smallest currency unit. }
                tax: { type: number }
      responses: { 204: { description: "" } }
  /photos:
    post:
      operationId: upload
      requestBody: { content: { multipart/form-data: {} } }
components:
  securitySchemes:
    key: { type: apiKey, in: header, name: X-Key }
    admin: { type: http, scheme: bearer }
  schemas:
    base: { required: [id], properties: { id: { type: integer }, secret: { type: string, writeOnly: true } } }
    order:
      allOf:
        - $ref: "#/components/schemas/base"
        - required: [status, total, placed_at]
          properties:
            status: { type: string, enum: [open, shipped] }
            total: { type: number }
            placed_at: { type: string, format: date-time, nullable: true }
            parent: { $ref: "#/components/schemas/order" }
            "+1": { type: integer }
