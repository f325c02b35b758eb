# For Argo Rollouts 1.8 or later; see docs/compare.md. Use it as a step of the rollout, since a
# background analysis that is still undecided at the end counts as a success.
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata:
  name: evalstream
spec:
  args:
    - name: pipeline  # the worker's kafka.group_id, which the chart makes NAMESPACE.RELEASE
    - name: service
    - name: variant
    - {name: environment, value: production}  # unknown, if your events name none
    - {name: score, value: refusal_detected}
    - {name: bad, value: "true"}  # true, false or fail
    - {name: prometheus, value: "http://prometheus-operated.monitoring:9090"}
  metrics:
    - name: evidence
      interval: 1m
      failureCondition: len(result) > 0 && result[0] >= 3
      successCondition: len(result) > 0 && result[0] <= -3
      consecutiveSuccessLimit: 1
      # After four undecided hours, the rollout pauses for a person.
      count: 240
      inconclusiveLimit: 239
      provider:
        prometheus:
          address: "{{args.prometheus}}"
          query: |
            max(variant:evalstream_scores:evidence6h{
              pipeline="{{args.pipeline}}", service="{{args.service}}",
              environment="{{args.environment}}", variant="{{args.variant}}",
              score="{{args.score}}", value="{{args.bad}}"
            })
