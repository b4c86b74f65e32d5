version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, gocognit, misspell, nolintlint, unconvert, unparam, wastedassign]
  exclusions:
    presets: [std-error-handling]
  settings:
    gocognit:
      min-complexity: 40
    misspell:
      ignore-rules: [labeling, labelings]
    nolintlint:
      require-explanation: true
      require-specific: true
    depguard:
      # Imports point down the layout in docs/architecture.md. A trailing $ names a package without its subpackages.
      rules:
        runtime:
          files: ["${config-path}/runtime/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
        kernel:
          files: ["${config-path}/kernel/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/runtime
            - pkg: github.com/quench-mrf/quench/dsl
            - pkg: github.com/quench-mrf/quench/grammar
            - pkg: github.com/quench-mrf/quench/solvers
        gocell:
          files: ["${config-path}/runtime/gocell/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime$
        api:
          files: ["${config-path}/runtime/quench/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime$
            - pkg: github.com/quench-mrf/quench/runtime/gocell
        display:
          files: ["${config-path}/runtime/display/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime$
            - pkg: github.com/quench-mrf/quench/runtime/gocell
            - pkg: github.com/quench-mrf/quench/runtime/quench
        data:
          files: ["${config-path}/runtime/data/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime$
            - pkg: github.com/quench-mrf/quench/runtime/gocell
            - pkg: github.com/quench-mrf/quench/runtime/quench
            - pkg: github.com/quench-mrf/quench/runtime/display
        dsl:
          files: ["${config-path}/dsl/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime
        grammar:
          files: ["${config-path}/grammar/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime
            - pkg: github.com/quench-mrf/quench/dsl
        solvers:
          files: ["${config-path}/solvers/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime
            - pkg: github.com/quench-mrf/quench/dsl
            - pkg: github.com/quench-mrf/quench/grammar
        algorithms:
          files: ["${config-path}/solvers/*/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers$
        model:
          files: ["${config-path}/solvers/mrf/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers/internal
            - pkg: github.com/quench-mrf/quench/solvers/format
        moves:
          files: ["${config-path}/solvers/expand/**", "${config-path}/solvers/swap/**", "${config-path}/solvers/lsatr/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers/vcycle
        hybrid:
          files: ["${config-path}/solvers/hybrid/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers/vcycle
            - pkg: github.com/quench-mrf/quench/solvers/expand
            - pkg: github.com/quench-mrf/quench/solvers/swap
            - pkg: github.com/quench-mrf/quench/solvers/lsatr
        cuts:
          files: ["${config-path}/solvers/gc/**", "${config-path}/solvers/sosmnp/**", "${config-path}/solvers/qpbo/**", "${config-path}/solvers/maxflow/**", "${config-path}/solvers/convex/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers/vcycle
            - pkg: github.com/quench-mrf/quench/solvers/expand
            - pkg: github.com/quench-mrf/quench/solvers/swap
            - pkg: github.com/quench-mrf/quench/solvers/lsatr
            - pkg: github.com/quench-mrf/quench/solvers/hybrid
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
