# Prometheus rules. Each is a query, then a comparison, so that the query can be tested on a healthy sweep.
groups:
  - name: avsr
    rules:
      - alert: ClipsFailing
        expr: (sum by (sweep) (ray_avsr_clips_failed_total) / sum by (sweep) (ray_avsr_clips_extracted_total)) > 0.02
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.sweep }} sets aside over 2% of its clips. It fails once 10% of a stream are bad."
      - alert: ExtractionStalled
        expr: >-
          (sum by (sweep) (increase(ray_avsr_clips_extracted_total[10m]))
          and max by (sweep) (last_over_time(ray_avsr_extraction_actors[2m])) > 0) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Job {{ $labels.sweep }} has actors at work, but no clip has been extracted for ten minutes."
      - alert: SearchStalled
        expr: (sum by (sweep) (increase(ray_avsr_trials_done_total[1h]))) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Job {{ $labels.sweep }} is still running, but has finished no trial for two hours."
      - alert: RayNodeDown
        expr: (up{job="ray"}) == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Ray node {{ $labels.instance }} does not answer. Its work moves to the other nodes."
