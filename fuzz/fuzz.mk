# Needs `cargo install cargo-fuzz`. What fails is saved under fuzz/artifacts.

FUZZ_SECONDS ?= 300
FUZZ_TARGETS := $(or $(ONLY),$(basename $(notdir $(wildcard fuzz/fuzz_targets/*.rs))))

.PHONY: fuzz
fuzz:
	for target in $(FUZZ_TARGETS); do \
		cargo fuzz run --features libfuzzer --sanitizer none --codegen-units 16 --target-dir target/fuzz \
			$$target -- -max_total_time=$(FUZZ_SECONDS) -timeout=60 -max_len=4096 -len_control=0 || exit; \
	done
