version: "2"

run:
  tests: true
  allow-serial-runners: true
  relative-path-mode: cfg

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nilerr
    - noctx
    - unconvert
    - unparam

  exclusions:
    # Unchecked Close, Flush, Remove and printing.
    presets: [std-error-handling]
    rules:
      # A test reads better when it names the node that it speaks of.
      - {path: _test\.go, linters: [unparam], text: always receives}

  settings:
    depguard:
      # Imports run one way: cmd -> functions -> shared.
      rules:
        everywhere:
          list-mode: lax
          files: [$all]
          deny:
            - pkg: k8s.io/client-go/kubernetes
              desc: the clientset links every API group and slows each build; use shared/cluster
            - pkg: sigs.k8s.io/controller-runtime
              desc: it links every API group and slows each build; use shared/cluster

        sim:
          list-mode: lax
          files:
            - $all
            - "!$test"
            - "!${base-path}/{cmd,sim,tests}/**"
          deny:
            - pkg: github.com/nodemend/nodemend/sim
              desc: only commands and tests use the simulation

        shared:
          list-mode: lax
          files: ["${base-path}/shared/**"]
          deny:
            - pkg: github.com/nodemend/nodemend/functions
              desc: shared code does not know the functions
            - &cmd
              pkg: github.com/nodemend/nodemend/cmd
              desc: commands come last in the import order

        pure:
          list-mode: lax
          files:
            - "${base-path}/shared/{api,decide,faults,pods,policy,pools,report,text}/**"
            - "${base-path}/shared/cloud/*.go"
            - "!$test"
          deny:
            - {pkg: net/http, desc: &pure decisions are functions of objects and the time and use no client}
            - {pkg: k8s.io/client-go, desc: *pure}
            - {pkg: github.com/redis/go-redis, desc: *pure}
            - {pkg: github.com/alibabacloud-go, desc: *pure}
            - {pkg: github.com/aliyun, desc: *pure}
            - {pkg: github.com/nodemend/nodemend/shared/cloud/alibaba, desc: *pure}
            - {pkg: github.com/nodemend/nodemend/shared/cluster, desc: *pure}
            - {pkg: github.com/nodemend/nodemend/shared/limits, desc: *pure}

        # The package functions itself wires the functions, so it may import them.
        functions:
          list-mode: lax
          files: ["${base-path}/functions/**"]
          deny: [*cmd]

        # depguard cannot say "itself", so each function has a rule that lets its
        # tests and subpackages import it. One without a rule gets no exception.
        function:
          list-mode: lax
          files:
            - "${base-path}/functions/*/**"
            - "!${base-path}/functions/{cordon,diagnose,drain,ingest,notify,plan,repair,translate,verify,watch}/**"
          deny: &siblings
            - pkg: github.com/nodemend/nodemend/functions
              desc: functions meet only through events; move common code to shared
        function-cordon:
          list-mode: lax
          files: ["${base-path}/functions/cordon/**"]
          allow: [github.com/nodemend/nodemend/functions/cordon]
          deny: *siblings
        function-diagnose:
          list-mode: lax
          files: ["${base-path}/functions/diagnose/**"]
          allow: [github.com/nodemend/nodemend/functions/diagnose]
          deny: *siblings
        function-drain:
          list-mode: lax
          files: ["${base-path}/functions/drain/**"]
          allow: [github.com/nodemend/nodemend/functions/drain]
          deny: *siblings
        function-ingest:
          list-mode: lax
          files: ["${base-path}/functions/ingest/**"]
          allow: [github.com/nodemend/nodemend/functions/ingest]
          deny: *siblings
        function-notify:
          list-mode: lax
          files: ["${base-path}/functions/notify/**"]
          allow: [github.com/nodemend/nodemend/functions/notify]
          deny: *siblings
        function-plan:
          list-mode: lax
          files: ["${base-path}/functions/plan/**"]
          allow: [github.com/nodemend/nodemend/functions/plan]
          deny: *siblings
        function-repair:
          list-mode: lax
          files: ["${base-path}/functions/repair/**"]
          allow: [github.com/nodemend/nodemend/functions/repair]
          deny: *siblings
        function-translate:
          list-mode: lax
          files: ["${base-path}/functions/translate/**"]
          allow: [github.com/nodemend/nodemend/functions/translate]
          deny: *siblings
        function-verify:
          list-mode: lax
          files: ["${base-path}/functions/verify/**"]
          allow: [github.com/nodemend/nodemend/functions/verify]
          deny: *siblings
        function-watch:
          list-mode: lax
          files: ["${base-path}/functions/watch/**"]
          allow: [github.com/nodemend/nodemend/functions/watch]
          deny: *siblings
