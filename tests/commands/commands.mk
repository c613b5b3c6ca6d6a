# The plain WASI commands that the tests run, each built as its toolchain's own manual would.

COMMANDS := target/test-jobs/commands
COMMAND_SOURCES := tests/commands/sources
WASI_SHIM := target/toolchains/node_modules/@assemblyscript/wasi-shim

.PHONY: commands
commands: $(addprefix $(COMMANDS)/,$(addsuffix .wasm,words-c words-zig words-assemblyscript words-go probe-go))

$(COMMANDS)/%-c.wasm: $(COMMAND_SOURCES)/c/%.c | toolchains $(COMMANDS)
	target/toolchains/bin/zig cc -target wasm32-wasi -std=gnu23 -O2 -s -Wall -Wextra -Werror $< -o $@

$(COMMANDS)/%-zig.wasm: $(COMMAND_SOURCES)/zig/%.zig | toolchains $(COMMANDS)
	target/toolchains/bin/zig build-exe -target wasm32-wasi -O ReleaseSmall $< -femit-bin=$@

$(COMMANDS)/%-assemblyscript.wasm: $(COMMAND_SOURCES)/assemblyscript/%.ts | toolchains $(COMMANDS)
	target/toolchains/bin/asc $< --config $(WASI_SHIM)/asconfig.json -O -o $@

$(COMMANDS)/%-go.wasm: $(COMMAND_SOURCES)/go/%/main.go | toolchains $(COMMANDS)
	GOOS=wasip1 GOARCH=wasm go build -o $@ $<

$(COMMANDS):
	mkdir -p $@
