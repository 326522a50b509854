// Fails until the bug is fixed. Playwright alone cannot run this flow, so qaloop does: on its own copy of the
// app, or on the one at BASE_URL. Keep this file inside the project.
//   npx playwright test {{ name }}
import { spawnSync } from "node:child_process";
import { dirname } from "node:path";
import { expect, test } from "@playwright/test";

test({{ js(title) }}, () => {
  test.setTimeout(0); // qaloop has its own limits, and may have to build the app.
  const flow = test.info().file.replace(/\.spec\.js$/, ".json");
  const attaching = process.env.BASE_URL ? ["--url", process.env.BASE_URL, "--allow-writes"] : [];
  const replay = spawnSync("qaloop", ["replay", flow, ...attaching], { cwd: dirname(flow), encoding: "utf8" });
  expect(replay.status, replay.error?.message ?? replay.stdout + replay.stderr).toBe(0);
});
