"""The page in a tab of real Chromium, and what a user does there."""

from playwright.sync_api import expect

from tests.servers import sentences, wait_for

DOOR, TRAIN, CAT = THREE = "The door is open.", "The old train leaves at noon.", "The cat is black."
TEXT = " ".join(THREE)
SELECT = "(field, [start, end]) => { field.focus(); field.setSelectionRange(start, end); }"
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.querySelector("textarea").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
PLACE = """(backdrop, word) => {
  const { firstChild } = [...backdrop.children].find(({ textContent }) => textContent.includes(word));
  const [range, start] = [new Range(), firstChild.data.indexOf(word)];
  range.setStart(firstChild, start);
  range.setEnd(firstChild, start + word.length);
  const { x, y, width, height } = range.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""


def paragraphs(count):
    return "\n\n".join(" ".join(sentences(3, 3 * number)) for number in range(count))


class Tab:
    def __init__(self, browser, url, **options):
        self.context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        self.page, self.problems, self.asked = self.context.new_page(), [], []
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.page.on("request", self.note)
        self.page.goto(url)
        self.keyboard, self.source, self.target = self.page.keyboard, self("#source"), self("#target")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()
        assert not self.problems

    def __call__(self, selector):
        return self.page.locator(selector)

    def note(self, request):
        if not request.url.startswith(("http://127.0.0.1", "data:", "blob:")):
            self.problems.append(request)
        if request.url.endswith("/translate"):
            self.asked.append(request.post_data_json["src"][0]["text"])

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def until(self, condition):
        return wait_for(lambda: self.page.wait_for_timeout(20) or condition())

    def translation(self):
        expect(self.target).to_have_attribute("aria-busy", "false")
        return self.target.input_value()

    def translate(self, text):
        self.source.fill(text)
        return self.translation()

    def select(self, text, field=None):
        field = field or self.target
        start = field.evaluate("(field, text) => field.value.indexOf(text)", text)
        assert start >= 0
        field.evaluate(SELECT, [start, start + len(text.encode("utf-16-le")) // 2])

    def correct(self, sentence, word):
        """Types over the first word of a sentence of the translation."""
        self.select(sentence)
        self.keyboard.press("ArrowLeft")
        for _ in sentence.split()[0]:
            self.keyboard.press("Shift+ArrowRight")
        self.keyboard.type(word)
        return self.translation()

    def place_of(self, word, side="target"):
        return self(f"#{side}-backdrop").evaluate(PLACE, word)

    def lit(self):
        return self.page.evaluate("new Set([...CSS.highlights.get('aligned')].map(String)).values().toArray().sort()")

    def copied(self):
        expect(self("#status")).to_have_text("Copied")
        assert self.page.evaluate("navigator.clipboard.read().then(([item]) => item.types)") == ["text/plain"]
        return self.page.evaluate("navigator.clipboard.readText()")

    def hold(self, pattern="**/translate"):
        """Requests wait in the returned list until they are continued."""
        held = []
        self.page.route(pattern, lambda route: held.append(route))
        return held

    def drop(self, name, content):
        self.page.evaluate(DROP, [name, list(content)])

    def download(self):
        with self.page.expect_download(timeout=120_000) as download:
            self.page.get_by_role("button", name="Download").click(timeout=120_000)
        return download.value.suggested_filename, download.value.path().read_bytes()
