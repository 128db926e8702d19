# vacuum lint --ruleset api-spec/ruleset.yaml --fail-severity warn api-spec/openapi.yaml
extends: [[vacuum:oas, recommended]]
rules:
  camel-case-properties: off # the API is in snake_case
  oas3-missing-example: off # the tests check real replies against every schema instead
  description-duplication: off
  no-unnecessary-combinator: off # an allOf of one is how a schema extends another
