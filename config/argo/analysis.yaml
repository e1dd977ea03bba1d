# Two AnalysisTemplates for Argo Rollouts. docs/releases.md shows how a Rollout uses them.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: navtropy-watch
spec:
  args:
    - name: site
    - name: release
    - name: token
      valueFrom:
        secretKeyRef: {name: navtropy, key: token}
  metrics:
    # With only a failure condition, "too_few" lets the rollout go on.
    - name: navigation
      interval: 1m
      failureCondition: result == "harm"
      provider:
        web:
          url: "http://navtropy:8477/api/v1/sites/{{args.site}}/gate?segment=release&candidate={{args.release}}"
          headers:
            - {key: Authorization, value: "Bearer {{args.token}}"}
          jsonPath: "{$.verdict}"
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: navtropy-gate
spec:
  args:
    - name: site
    - name: release
    - name: token
      valueFrom:
        secretKeyRef: {name: navtropy, key: token}
  metrics:
    # "too_few" meets neither condition. That is inconclusive, and pauses the rollout for a person.
    - name: navigation
      successCondition: result == "no_harm"
      failureCondition: result == "harm"
      provider:
        web:
          url: "http://navtropy:8477/api/v1/sites/{{args.site}}/gate?segment=release&candidate={{args.release}}"
          headers:
            - {key: Authorization, value: "Bearer {{args.token}}"}
          jsonPath: "{$.verdict}"
