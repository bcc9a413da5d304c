"""Grammar files: one line of alternatives per slot, or rules in the notation of HTK's HParse or of JSGF."""

import re
from dataclasses import dataclass, field

from avsr.corpus.acceptor import Expression, Grammar, compile_expression
from avsr.corpus.words import spoken_words
from avsr.errors import AvsrError

_COMMENT = re.compile(r"/\*.*?\*/|(?:#|//)[^\n]*", re.DOTALL)
_HTK_TOKEN = re.compile(r"[()\[\]{}<>|=;*+]|[^\s()\[\]{}<>|=;*+]+")
_JSGF_TOKEN = re.compile(r"<[^<>\s]+>|" + _HTK_TOKEN.pattern)
_JSGF_EXTRAS = re.compile(r"^[ \t]*grammar[ \t]+[\w.]+[ \t]*;|\{[^{}\n]*\}|/[\d.]+/", re.MULTILINE)
"""The grammar's name, tags and weights, none of which changes what may be said."""
_BRACKETS = {"(": (")", False, False), "[": ("]", True, False), "<": (">", False, True), "{": ("}", True, True)}
"""Opening bracket to (closing bracket, optional, repeated)."""
_CLOSERS = frozenset({")", "]", ">", "}", ";", ""})


def parse_grammar(text: str, name: str = "the grammar") -> Grammar:
    """Compile the text of a grammar file. `name` is for messages."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    try:
        if re.search(r"<[^<>\s]+>\s*=", text):
            expression = _Parser.of(_JSGF_EXTRAS.sub("", text), _JSGF_TOKEN).rules()
        elif re.search(r"\$\S+\s*=|\A\s*\(", text):
            expression = _Parser.of(text, _HTK_TOKEN).rules()
        else:
            expression = Expression([[_slot(line, number) for number, line in enumerate(text.split("\n"), 1)]])
        grammar = compile_expression(expression)
    except AvsrError as error:
        raise AvsrError(f"{name}: {error}") from None
    except RecursionError:
        raise AvsrError(f"{name}: brackets are nested too deeply") from None
    if not grammar.arcs:
        raise AvsrError(f"{name} has no words: write one line of alternatives for each position in the sentence")
    return grammar


def _slot(line: str, number: int) -> Expression:
    """Read `label: a b c` or `a | b c`, within brackets if the slot is optional or repeats."""
    line = re.sub(r"^\s*\w[\w ]*[:=]", "", line).strip()
    closer, optional, repeated = _BRACKETS.get(line[:1], ("", False, False))
    if closer and line.endswith(closer):
        line = line[1:-1]
    if stray := re.search(r"[()\[\]{}<>$=*+]", line):
        raise AvsrError(f'line {number}: unexpected "{stray[0]}"; in a list of slots, brackets go around a whole line')
    line = line.strip("|,; \t")
    phrases = re.split("[|,;]", line) if re.search("[|,;]", line) else line.split()
    choices = [words for words in map(spoken_words, phrases) if words]
    return Expression(choices or [()], optional, repeated)


@dataclass
class _Parser:
    """Recursive descent over (token, line) pairs, kept in reverse. The empty token ends the file."""

    tokens: list[tuple[str, int]]
    bodies: dict[str, list[tuple[str, int]]] = field(default_factory=dict)
    """The tokens of rules that have not been needed yet. A rule may be used above its definition."""
    defined: dict[str, Expression] = field(default_factory=dict)

    @classmethod
    def of(cls, text: str, token: re.Pattern[str]) -> "_Parser":
        lines = text.rstrip().split("\n")
        tokens = [(word, number) for number, line in enumerate(lines, 1) for word in token.findall(line)]
        return cls([("", len(lines)), *reversed(tokens)])

    @property
    def next(self) -> str:
        return self.tokens[-1][0]

    def rules(self) -> Expression:
        """The sentence is the expression outside any rule; else the public rules; else the last rule."""
        public = []
        while len(self.tokens) > 2 and (self.next == "public" or self.tokens[-2][0] == "="):
            is_public = self.take("public")
            name = self.tokens.pop()[0]
            public += [name] * is_public
            self.expect("=")
            body = []
            while self.next not in (";", "") and self.tokens[-2][0] != "=":
                body.append(self.tokens.pop())
            self.bodies[name.lower()] = [("", self.tokens[-1][1]), *reversed(body)]
            self.expect(";")
        if self.next:
            return self.whole()
        return Expression([[self.rule(name.lower())] for name in public or list(self.bodies)[-1:]])

    def whole(self) -> Expression:
        expression = Expression(self.choices())
        self.take(";")
        self.expect("")
        return expression

    def rule(self, name: str) -> Expression:
        if name not in self.defined:
            if name not in self.bodies:
                raise self.error(f"{name} is not defined, or is used within itself")
            self.defined[name] = _Parser(self.bodies.pop(name), self.bodies, self.defined).whole()
        return self.defined[name]

    def choices(self) -> list[list[Expression]]:
        choices: list[list[Expression]] = [[]]
        while self.next not in _CLOSERS:
            if self.take("|"):
                choices.append([])
            else:
                choices[-1].append(self.item())
        if not all(choices):
            raise self.error("an alternative is empty; write [ ] around what may be left out")
        return choices

    def item(self) -> Expression:
        token = self.next
        if token in ("=", "*", "+"):
            raise self.error(f'unexpected "{token}"')
        if token in _BRACKETS:
            closer, optional, repeated = _BRACKETS[self.tokens.pop()[0]]
            item = Expression(self.choices(), optional, repeated)
            self.expect(closer)
        else:
            is_rule = token.startswith(("$", "<")) and token != "<NULL>"
            words = () if token == "<NULL>" else spoken_words(token)
            item = self.rule(token.lower()) if is_rule else Expression([words])
            self.tokens.pop()
        if self.next in ("*", "+"):
            return Expression([[item]], optional=self.tokens.pop()[0] == "*", repeated=True)
        return item

    def take(self, token: str) -> bool:
        found = self.next == token
        if found:
            self.tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.take(token):
            wanted, found = (f'"{text}"' if text else "the end" for text in (token, self.next))
            raise self.error(f"expected {wanted} but found {found}")

    def error(self, message: str) -> AvsrError:
        return AvsrError(f"line {self.tokens[-1][1]}: {message}")
