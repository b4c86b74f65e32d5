# Tools that the checks need are installed here, outside the checkout.
TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/quench-tools
DATA ?= ../shared/data
BENCHMARKS ?= $(filter-out internal,$(notdir $(patsubst %/,%,$(wildcard bench/*/))))

export CGO_ENABLED = 0

.PHONY: build test unit race lint bench

build:
	go build -o bin/quench ./cmd/quench

test: lint unit race

unit:
	go test ./...

bench:
	for name in $(BENCHMARKS); do go run ./bench/$$name -data $(DATA) $(FLAGS) || exit 1; done
