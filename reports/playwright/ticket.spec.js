{% set code = (login + steps + others.values() | sum(start=[])) | join %}
{% set has_users = firsts or others %}
// Fails until the bug is fixed. Run it against the app on freshly seeded data:
//   BASE_URL=http://127.0.0.1:8000 npx playwright test {{ name }}
import { expect, test } from "@playwright/test";

test.use({
  viewport: { width: {{ condition.width }}, height: {{ condition.height }} },
{% if condition.device %}
  isMobile: true,
  hasTouch: true,
{% endif %}
{% if condition.timezone %}
  timezoneId: {{ js(condition.timezone) }},
{% endif %}
  colorScheme: {{ js(condition.theme) }},
  locale: {{ js(condition.locale) }},
  ...(process.env.BASE_URL && { baseURL: process.env.BASE_URL }),
});
{% if "(spaced)" in code %}

const spaced = (text) => text.replace(/\s+/g, " ").trim();
{% endif %}
{% if "(shownValue)" in code %}
const shownValue = (field) => field.selectedOptions?.[0]?.label ?? field.value ?? field.innerText;
{% endif %}
{% if "isLike(" in code %}

// In a fault, # stands for an id or a number, and … for the rest.
const isLike = (fault) => (heard) =>
  fault.split(/#|…| unanswered$/).every((part) => heard.replace(/\s+/g, " ").includes(part));
{% endif %}

test({{ js(title) }}, async ({ page{{ ", browser" if has_users }} }) => {
  let app = page.frameLocator();
  let lastRequest = 0;
  // Half a second without requests; an app that polls is taken as it is after five.
  const settled = async () => {
    const began = Date.now();
    do await page.waitForTimeout(100);
    while (Date.now() - Math.max(began, lastRequest) < 500 && Date.now() - began < 5000);
    await page.waitForLoadState();
  };
{% if "scriptErrors" in code %}
  const scriptErrors = [];
{% endif %}
{% if "failedRequests" in code %}
  const failedRequests = [];
  const fail = (request, how) => failedRequests.push(`${request.method()} ${new URL(request.url()).pathname} ${how}`);
{% endif %}
  const watch = async (page) => {
    page.on("dialog", (dialog) => dialog.accept(dialog.defaultValue()));
    for (const event of ["request", "requestfinished"]) page.on(event, () => (lastRequest = Date.now()));
{% if walks %}
    await page.addInitScript({ path: test.info().file.replace(/\.spec\.js$/, ".walker.js") });
{% endif %}
{% if "scriptErrors" in code %}
    page.on("pageerror", (error) => scriptErrors.push(`${error.name}: ${error.message}`));
{% endif %}
{% if "failedRequests" in code %}
    page.on("response", (response) => response.status() >= 400 && fail(response.request(), response.status()));
    page.on("requestfailed", (request) => fail(request, "unanswered"));
{% endif %}
  };
  await watch(page);
{% if has_users %}

  const logins = {
{% for user, statements in others.items() %}
    {{ js(user) }}: async () => {
{% for statement in statements %}
      {{ statement | indent(6) }}
{% endfor %}
    },
{% endfor %}
  };
  // Each user has a window and cookies of their own.
  const windows = new Map({{ js(firsts) }}.map((user) => [user, page]));
  const actAs = async (user, address) => {
    const isNew = !windows.has(user);
    if (isNew) windows.set(user, await (await browser.newContext()).newPage());
    page = windows.get(user);
    app = page.frameLocator();
    if (isNew) await watch(page).then(logins[user]);
    if (isNew || address) await page.goto(address ?? "");
  };
{% endif %}
{% if login %}

  await test.step("Log in", async () => {
{% for statement in login %}
    {{ statement | indent(4) }}
{% endfor %}
  });
{% endif %}

{% for statement in steps %}
  {{ statement | indent(2) }}
{% endfor %}
});
