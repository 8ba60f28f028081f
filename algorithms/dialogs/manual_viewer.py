"""A window that shows the manual's Markdown pages, offline and in the colours of QGIS's theme."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import (
    QColor,
    QDesktopServices,
    QImage,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
)
from qgis.PyQt.QtWidgets import (
    QApplication,
    QDialog,
    QHBoxLayout,
    QLineEdit,
    QPushButton,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from ..resources import RESOURCES, tr

ROOT = RESOURCES.parent
_PICTURE_WIDTH = 760
_RULES, _SHADE = QColor(128, 128, 128, 110), QColor(128, 128, 128, 36)  # suit light and dark


def show_page(page: str, anchor: str = "") -> ManualViewer:
    """Open a page of docs/ over the active window, which may be a modal dialog."""
    viewer = ManualViewer(QApplication.activeWindow())
    sip.transferto(viewer, viewer)  # without an active window, nothing else would keep it alive
    viewer.show()
    viewer.go_to(ROOT / "docs" / page, anchor)
    return viewer


class ManualViewer(QDialog):
    """The manual, with its links, a way back and a search within the page."""

    def __init__(self, parent: QWidget | None) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setObjectName("terraglass_manual")
        self.setWindowTitle(tr("Terraglass manual"))
        self.resize(_PICTURE_WIDTH + 100, 700)
        self._visited: list[tuple[Path, str]] = []
        self.browser, self.search = QTextBrowser(), QLineEdit()
        self.browser.setOpenLinks(False)
        self.browser.anchorClicked.connect(self._follow)
        self.search.setPlaceholderText(tr("Find on this page"))
        self.search.returnPressed.connect(self._find)
        self.back, contents = QPushButton(tr("Back")), QPushButton(tr("Contents"))
        self.back.clicked.connect(self._go_back)
        contents.clicked.connect(self._show_contents)
        bar, layout = QHBoxLayout(), QVBoxLayout(self)
        for button in (self.back, contents):
            button.setAutoDefault(False)
            bar.addWidget(button)
        bar.addWidget(self.search)
        layout.addLayout(bar)
        layout.addWidget(self.browser)

    def go_to(self, page: Path, anchor: str = "") -> None:
        """Show a page, from the heading that GitHub's anchor names."""
        self._visited.append((page, anchor))
        self.back.setEnabled(len(self._visited) > 1)
        document = self.browser.document()
        document.setMarkdown(page.read_text(encoding="utf-8"))
        document.setDocumentMargin(18)
        _format_text(document)
        _format_tables(document)
        _add_pictures(document, page.parent)
        found = (block for block in _blocks(document) if anchor and anchor_of(block) == anchor)
        heading = next(found, document.begin())
        # A cursor that comes from below scrolls its line to the top.
        self.browser.moveCursor(QTextCursor.MoveOperation.End)
        self.browser.setTextCursor(QTextCursor(heading))
        if heading == document.begin():
            self.browser.verticalScrollBar().setValue(0)

    def _follow(self, url: QUrl) -> None:
        current = self._visited[-1][0]
        target = current.parent / url.path() if url.path() else current
        if url.isRelative() and target.suffix == ".md":
            self.go_to(target, url.fragment())
        else:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(target)) if url.isRelative() else url)

    def _go_back(self) -> None:
        self._visited.pop()
        self.go_to(*self._visited.pop())

    def _show_contents(self) -> None:
        self.go_to(ROOT / "README.md", "manual")

    def _find(self) -> None:
        if not self.browser.find(self.search.text()):
            self.browser.moveCursor(QTextCursor.MoveOperation.Start)
            self.browser.find(self.search.text())


def anchor_of(block: QTextBlock) -> str:
    """Return a heading's anchor as GitHub makes it; empty for other text."""
    is_heading = block.blockFormat().headingLevel() > 0
    return re.sub(r"[^\w -]", "", block.text().lower()).replace(" ", "-") if is_heading else ""


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    block = document.begin()
    while block.isValid():
        yield block
        block = block.next()


def _format_text(document: QTextDocument) -> None:
    """Space the headings and shade the code, which Qt leaves cramped and bare."""
    for block in _blocks(document):
        cursor, look = QTextCursor(block), block.blockFormat()
        if look.headingLevel():
            look.setTopMargin(18)
            look.setBottomMargin(6)
        elif look.hasProperty(QTextFormat.Property.BlockCodeLanguage):
            look.setBackground(_SHADE)
            look.setNonBreakableLines(False)
        cursor.setBlockFormat(look)


def _format_tables(document: QTextDocument) -> None:
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            look = table.format()
            look.setBorder(1)
            look.setBorderBrush(_RULES)
            look.setBorderCollapse(True)
            look.setCellPadding(4)
            look.setTopMargin(6)
            table.setFormat(look)


def _add_pictures(document: QTextDocument, folder: Path) -> None:
    """Give the document its pictures, no wider than the window."""
    for entry in document.allFormats():
        if entry.isImageFormat():
            name = entry.toImageFormat().name()
            image = QImage(str(folder / name))
            if image.width() > _PICTURE_WIDTH:
                image = image.scaledToWidth(
                    _PICTURE_WIDTH, Qt.TransformationMode.SmoothTransformation
                )
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
    document.markContentsDirty(0, document.characterCount())
