EDITOR_TEST_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/crossguard-test-tools
export EDITOR_TEST_TOOLS
# code-server comes with Node.js, for a machine that has none.
export PATH := $(PATH):$(EDITOR_TEST_TOOLS)/code-server/bin

VSIX := vscode/crossguard.vsix
PACKAGES := vscode/node_modules/.package-lock.json

.PHONY: vsix test screenshot
.DELETE_ON_ERROR:

vsix: $(VSIX)

test: $(VSIX)
	cd vscode && npm run --silent check
	cd .. && .venv/bin/python -m pytest -q editors/test

screenshot: $(VSIX)
	cd .. && SCREENSHOTS=$(CURDIR)/vscode/dist .venv/bin/python -m pytest -q editors/test -k 'example_with or the_page'
	cp vscode/dist/example.png ../docs/screenshot.png
	cp vscode/dist/report.png ../docs/report.png

# The bundle holds other people's code, so their licences go with it.
$(VSIX): $(PACKAGES) $(wildcard vscode/src/*) vscode/package.json vscode/README.md ../LICENSE
	cd vscode && npm run --silent build
	cd vscode && { cat ../../LICENSE; npm ls --omit=dev --all --parseable | tail -n +2 | \
		while read -r package; do printf '\n\n== %s\n\n' "$${package##*/}"; cat "$$package"/[Ll][Ii][Cc]*; done; \
		} > dist/LICENSE.txt
	cd vscode && npx --no vsce package --no-dependencies --allow-missing-repository --skip-license --out $(@F)

$(PACKAGES): vscode/package-lock.json
	cd vscode && npm ci
