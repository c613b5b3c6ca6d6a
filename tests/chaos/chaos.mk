# Needs Linux, with iproute2 and nftables, and the right to create namespaces.

SEEDS := 1-50

.PHONY: chaos
chaos: build
	python3 -m tests.chaos $(SEEDS)
