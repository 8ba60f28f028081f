"""Questions for the user, with a button for each answer."""

from __future__ import annotations

import html

from qgis.core import Qgis
from qgis.gui import QgsMessageBar, QgsMessageBarItem
from qgis.PyQt import sip
from qgis.PyQt.QtWidgets import QSizePolicy, QToolButton, QWidget

from ..state.records import Question
from ..state.workbench import Workbench
from .basics import button, row


class Answers(QWidget):
    """The buttons of a question. Without one, it is hidden."""

    def __init__(self) -> None:
        super().__init__(objectName="answers", visible=False)
        self.setLayout(row(None))
        self.layout().setContentsMargins(0, 0, 0, 0)

    def offer(self, question: Question | None) -> None:
        for earlier in self.findChildren(QToolButton):
            earlier.hide()
            earlier.deleteLater()  # it may be the one that is being clicked
        for at, (text, action) in enumerate(question.answers.items() if question else ()):
            self.layout().insertWidget(at, button("answer", "", "", action, text))
        self.setVisible(question is not None)


class BarQuestions:
    """Shows the workbench's open questions in QGIS's message bar."""

    def __init__(self, workbench: Workbench, bar: QgsMessageBar) -> None:
        self._workbench, self._bar = workbench, bar
        # The bar keeps only an item's C++ half. Were the other collected, a click would crash.
        self._items: list[tuple[Question, QgsMessageBarItem]] = []
        workbench.questions_changed.connect(self._refresh)

    def _refresh(self) -> None:
        asked, earlier = list(self._workbench.questions.values()), self._items
        self._items = [(question, item) for question, item in earlier if question in asked]
        for question, item in earlier:
            if question not in asked and not sip.isdeleted(item):
                self._bar.popWidget(item)
        shown = [question for question, _ in self._items]
        for question in (it for it in asked if it not in shown):
            item = self._bar.createMessage("Terraglass", html.escape(question.text))
            item.layout().addWidget(answers := Answers())
            answers.setSizePolicy(QSizePolicy.Policy.Fixed, QSizePolicy.Policy.Fixed)
            answers.offer(question)
            self._items.append((question, item))
            self._bar.pushWidget(item, Qgis.MessageLevel.Warning, 0)
