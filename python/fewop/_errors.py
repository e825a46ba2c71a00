class FormulaError(ValueError):
    """A formula that fewop cannot take. `line` and `column` count from 1, or are 0."""

    __module__ = "fewop"

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message, line, column)
        self.message = message
        self.line = line
        self.column = column

    def __str__(self) -> str:
        place = f"line {self.line}, column {self.column}: " if self.line else ""
        return place + self.message
