"""Running algorithms as a script does, with their log kept."""

from qgis.core import QgsProcessingFeedback


class Recorder(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.lines = []

    def pushInfo(self, text):
        self.lines.append(text)

    def pushWarning(self, text):
        self.lines.append(text)


class Runner:
    log = ""

    def __call__(self, algorithm, feedback=None, **parameters):
        import processing

        feedback = feedback or Recorder()
        try:
            return processing.run(f"terraglass:{algorithm}", _plain(parameters), feedback=feedback)
        finally:
            self.log = "\n".join(getattr(feedback, "lines", ()))


def _plain(value):
    if isinstance(value, dict):
        return {name: _plain(entry) for name, entry in value.items()}
    if isinstance(value, list):
        return [_plain(entry) for entry in value]
    return str(value) if hasattr(value, "__fspath__") else value
