# Compares five runs with a committed baseline. The runner's image has gputrace on its PATH.
gpu-gate:
  stage: test
  tags: [gpu]
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - make
    - for run in 1 2 3 4 5; do gputrace run --quiet -o "run$run.gtrace" ./app --steps 200; done
    - gputrace gate --baseline baseline.json --junit gate.xml --markdown gate.md run*.gtrace
  artifacts:
    when: always
    paths: [gate.md, "*.gtrace"]
    reports:
      junit: gate.xml
