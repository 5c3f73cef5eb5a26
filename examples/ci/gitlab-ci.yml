# Save as .gitlab-ci.yml. The runners have vrule installed.
stages: [test, report]

shard:
  stage: test
  parallel: 2
  script:
    - cmake -S . -B build && cmake --build build
    # 77 means that all of this shard was skipped. The merge fails if that is true of the whole suite.
    - vrun run suite.vrule --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --report "json:shard-$CI_NODE_INDEX.json" || [ $? -eq 77 ]
  artifacts:
    when: always
    paths: [shard-*.json]

verdict:
  stage: report
  when: always
  script:
    - vrun merge shard-*.json --report junit:junit.xml
  artifacts:
    when: always
    reports:
      junit: junit.xml
