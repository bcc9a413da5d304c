"""Grammar files: one line of alternatives per slot, or rules in the notation of HTK's HParse or of JSGF."""

import re

from avsr.corpus.acceptor import Expression, Grammar, compile_expression
from avsr.corpus.words import spoken_words
from avsr.errors import AvsrError
from avsr.formats.tokens import END, Tokens

_COMMENT = re.compile(r"/\*.*?\*/|(?:#|//)[^\n]*", re.DOTALL)
_SLOT = re.compile(r"(?:\s*\|\s*|.)+")
"""A line, which runs on where a bar ends it or starts the next."""
_HTK_TOKEN = re.compile(r"[()\[\]{}<>|=;*+]|[^\s()\[\]{}<>|=;*+]+")
_JSGF_TOKEN = re.compile(r"<[^<>\s]+>|" + _HTK_TOKEN.pattern)
_JSGF_EXTRAS = re.compile(r"^[ \t]*grammar[ \t]+[\w.]+[ \t]*;|\{[^{}\n]*\}|/[\d.]+/", re.MULTILINE)
"""The grammar's name, tags and weights, none of which changes what may be said."""
_BRACKETS = {"(": (")", False, False), "[": ("]", True, False), "<": (">", False, True), "{": ("}", True, True)}
"""Opening bracket to (closing bracket, optional, repeated)."""
_CLOSERS = frozenset({")", "]", ">", "}", ";", END})


def parse_grammar(text: str, name: str = "the grammar") -> Grammar:
    """Compile the text of a grammar file. `name` is for messages."""
    text = _COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    try:
        if re.search(r"<[^<>\s]+>\s*=", text):
            expression = _Parser().sentence(Tokens.of(_JSGF_EXTRAS.sub("", text), _JSGF_TOKEN))
        elif re.search(r"\$\S+\s*=|\A\s*\(", text):
            expression = _Parser().sentence(Tokens.of(text, _HTK_TOKEN))
        else:
            expression = Expression([[_slot(s[0], text.count("\n", 0, s.start()) + 1) for s in _SLOT.finditer(text)]])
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


class _Parser:
    """Recursive descent. A rule's body is parsed when it is first needed, so it may be used above its definition."""

    def __init__(self) -> None:
        self.bodies: dict[str, Tokens] = {}
        self.rules: dict[str, Expression] = {}

    def sentence(self, tokens: Tokens) -> Expression:
        """The expression outside any rule; else the public rules; else the last rule."""
        public = []
        while tokens.next == "public" or tokens.after_next == "=":
            is_public, name = tokens.take("public"), tokens.pop().lower()
            public += [name] * is_public
            tokens.expect("=")
            body = []
            while tokens.next not in (";", END) and tokens.after_next != "=":
                body.append((tokens.next, tokens.line))
                tokens.pop()
            self.bodies[name] = Tokens(body, tokens.line)
            tokens.expect(";")
        if tokens.next != END:
            return self.whole(tokens)
        return Expression([[self.rule(name, tokens)] for name in public or list(self.bodies)[-1:]])

    def whole(self, tokens: Tokens) -> Expression:
        expression = Expression(self.choices(tokens))
        tokens.take(";")
        tokens.expect(END)
        return expression

    def rule(self, name: str, place: Tokens) -> Expression:
        if name not in self.rules:
            if name not in self.bodies:
                raise place.error(f"{name} is not defined, or is used within itself")
            self.rules[name] = self.whole(self.bodies.pop(name))
        return self.rules[name]

    def choices(self, tokens: Tokens) -> list[list[Expression]]:
        choices: list[list[Expression]] = [[]]
        while tokens.next not in _CLOSERS:
            if tokens.take("|"):
                choices.append([])
            else:
                choices[-1].append(self.item(tokens))
        if not all(choices):
            raise tokens.error("an alternative is empty; write [ ] around what may be left out")
        return choices

    def item(self, tokens: Tokens) -> Expression:
        token = tokens.next
        if token in ("=", "*", "+"):
            raise tokens.error(f'unexpected "{token}"')
        if token in _BRACKETS:
            closer, optional, repeated = _BRACKETS[tokens.pop()]
            item = Expression(self.choices(tokens), optional, repeated)
            tokens.expect(closer)
        elif tokens.take("<NULL>"):
            item = Expression([()])
        else:
            is_rule = token.startswith(("$", "<"))
            item = self.rule(token.lower(), tokens) if is_rule else Expression([spoken_words(token)])
            tokens.pop()
        if tokens.next in ("*", "+"):
            return Expression([[item]], optional=tokens.pop() == "*", repeated=True)
        return item
