"""What a page must do on a phone, measured in the browser."""

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
# Playwright can evaluate this even where the page's own scripts are off.
_FAULTS = """() => {
    const faults = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    const edge = document.documentElement.clientWidth;
    while (walker.nextNode()) {
        const node = walker.currentNode, parent = node.parentElement, text = node.data.trim();
        const style = getComputedStyle(parent), range = document.createRange();
        range.selectNode(node);
        const box = range.getBoundingClientRect(), svg = parent.closest("svg");
        if (!text || !box.width || style.opacity === "0") continue;
        const scale = svg ? svg.getBoundingClientRect().width / svg.viewBox.baseVal.width : 1;
        const size = parseFloat(style.fontSize) * scale;
        if (size < 10) faults.push(`${size.toFixed(1)} px: ${text}`);
        if (box.left < -1 || box.right > edge + 1) faults.push(`out of view: ${text}`);
    }
    if (document.documentElement.scrollWidth > edge) faults.push("the page scrolls sideways");
    return faults;
}"""


def faults(page):
    """Each text that is under 10 px or out of view."""
    return page.evaluate(_FAULTS)
