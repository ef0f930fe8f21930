"""The page in a tab of real Chromium, and what a user does there."""

from playwright.sync_api import expect

from tests.servers import sentences, wait_for

DOOR = "The door is open."
TRAIN = "The old train leaves at noon."
CAT = "The cat is black."
THREE = DOOR, TRAIN, CAT
TEXT = " ".join(THREE)

# Scripts that run in the page.
SELECT = "(field, [start, end]) => { field.focus(); field.setSelectionRange(start, end); }"
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.querySelector("textarea").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
WORD_CENTRE = """(backdrop, word) => {
  const { firstChild } = [...backdrop.children].find(({ textContent }) => textContent.includes(word));
  const start = firstChild.data.indexOf(word);
  const range = new Range();
  range.setStart(firstChild, start);
  range.setEnd(firstChild, start + word.length);
  const { x, y, width, height } = range.getBoundingClientRect();
  return [x + width / 2, y + height / 2];
}"""


def paragraphs(count):
    return "\n\n".join(" ".join(sentences(3, 3 * number)) for number in range(count))


class Tab:
    """A tab that fails its test on a script's error, or on a request to another host. Call it with a selector."""

    def __init__(self, browser, url, **options):
        self.context = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options)
        self.page = self.context.new_page()
        self.problems = []
        self.requested = []  # the texts that went to /translate
        self.page.on("pageerror", lambda error: self.problems.append(error))
        self.page.on("request", self._note_request)
        self.page.goto(url)
        self.keyboard = self.page.keyboard
        self.source = self("#source")
        self.target = self("#target")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()
        assert not self.problems

    def __call__(self, selector):
        return self.page.locator(selector)

    def _note_request(self, request):
        if not request.url.startswith(("http://127.0.0.1", "data:", "blob:")):
            self.problems.append(request)
        if request.url.endswith("/translate"):
            self.requested.append(request.post_data_json["src"][0]["text"])

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def until(self, condition):
        """Wait until the condition gives something true, and return that."""

        def check():
            self.page.wait_for_timeout(20)  # Playwright handles events only within its own calls
            return condition()

        return wait_for(check)

    def translation(self):
        """Wait until the translation is up to date, and return it."""
        expect(self.target).to_have_attribute("aria-busy", "false")
        return self.target.input_value()

    def translate(self, text):
        self.source.fill(text)
        return self.translation()

    def select(self, text, field=None):
        """Select the text in a field, by default in the translation."""
        field = field or self.target
        start = field.evaluate("(field, text) => field.value.indexOf(text)", text)
        assert start >= 0
        utf16_length = len(text.encode("utf-16-le")) // 2
        field.evaluate(SELECT, [start, start + utf16_length])

    def correct(self, sentence, word):
        """Type over the first word of a sentence of the translation, and return the whole translation."""
        self.select(sentence)
        self.keyboard.press("ArrowLeft")
        for _ in sentence.split()[0]:
            self.keyboard.press("Shift+ArrowRight")
        self.keyboard.type(word)
        return self.translation()

    def place_of(self, word, side="target"):
        """Return the point of the window at the middle of that word."""
        return self(f"#{side}-backdrop").evaluate(WORD_CENTRE, word)

    def highlighted(self):
        """Return the highlighted words of both sides, sorted."""
        return self.page.evaluate("new Set([...CSS.highlights.get('aligned')].map(String)).values().toArray().sort()")

    def copied(self):
        """Wait for Copy to finish, and return the plain text on the clipboard."""
        expect(self("#status")).to_have_text("Copied")
        assert self.page.evaluate("navigator.clipboard.read().then(([item]) => item.types)") == ["text/plain"]
        return self.page.evaluate("navigator.clipboard.readText()")

    def hold(self, pattern="**/translate"):
        """Return a list in which requests wait until they are continued."""
        held = []
        self.page.route(pattern, lambda route: held.append(route))
        return held

    def drop(self, name, content):
        self.page.evaluate(DROP, [name, list(content)])

    def download(self):
        """Press Download once it appears, and return the file's name and content."""
        with self.page.expect_download(timeout=120_000) as download:
            self.page.get_by_role("button", name="Download").click(timeout=120_000)
        return download.value.suggested_filename, download.value.path().read_bytes()
