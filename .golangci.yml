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
          files: ["**/runtime/**", "!$test"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
        kernel:
          files: ["**/kernel/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/runtime
            - pkg: github.com/quench-mrf/quench/dsl
            - pkg: github.com/quench-mrf/quench/grammar
            - pkg: github.com/quench-mrf/quench/solvers
        gocell:
          files: ["**/runtime/gocell/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime$
        api:
          files: ["**/runtime/quench/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime$
            - pkg: github.com/quench-mrf/quench/runtime/gocell
        display:
          files: ["**/runtime/display/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime$
            - pkg: github.com/quench-mrf/quench/runtime/gocell
            - pkg: github.com/quench-mrf/quench/runtime/quench
        data:
          files: ["**/runtime/data/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime$
            - pkg: github.com/quench-mrf/quench/runtime/gocell
            - pkg: github.com/quench-mrf/quench/runtime/quench
            - pkg: github.com/quench-mrf/quench/runtime/display
        dsl:
          files: ["**/dsl/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime
        grammar:
          files: ["**/grammar/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime
            - pkg: github.com/quench-mrf/quench/dsl
        solvers:
          files: ["**/solvers/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/kernel
            - pkg: github.com/quench-mrf/quench/runtime
            - pkg: github.com/quench-mrf/quench/dsl
            - pkg: github.com/quench-mrf/quench/grammar
        algorithms:
          files: ["**/solvers/*/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers$
        model:
          files: ["**/solvers/mrf/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers/internal
            - pkg: github.com/quench-mrf/quench/solvers/format
        moves:
          files: ["**/solvers/expand/**", "**/solvers/swap/**", "**/solvers/lsatr/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers/vcycle
        hybrid:
          files: ["**/solvers/hybrid/**", "!$test", "!**/bench/**"]
          deny:
            - pkg: github.com/quench-mrf/quench/solvers/vcycle
            - pkg: github.com/quench-mrf/quench/solvers/expand
            - pkg: github.com/quench-mrf/quench/solvers/swap
            - pkg: github.com/quench-mrf/quench/solvers/lsatr
        cuts:
          files: ["**/solvers/gc/**", "**/solvers/sosmnp/**", "**/solvers/qpbo/**", "**/solvers/maxflow/**", "!$test", "!**/bench/**"]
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
