# The dashboard in headless Chromium, and the metrics under promtool.

DASHBOARD_TOOLS := target/dashboard-tools

.PHONY: test-dashboard
test-dashboard: build $(DASHBOARD_TOOLS)/package-lock.json
	node --test --test-concurrency=1 --test-reporter=spec tests/dashboard/*.test.js

$(DASHBOARD_TOOLS)/package-lock.json: tests/dashboard/package-lock.json
	mkdir -p $(@D)
	cp tests/dashboard/package.json $< $(@D)
	npm ci --prefix $(@D) --ignore-scripts --no-audit --no-fund --loglevel error || { rm $@; false; }
