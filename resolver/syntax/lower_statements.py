"""Lowers control flow."""

from tree_sitter import Node as Syntax

from crossguard.resolver.body import (
    ELEMENT,
    AnyNode,
    Block,
    Case,
    Declare,
    DeclareKind,
    If,
    Jump,
    Loop,
    Return,
    Switch,
    Throw,
    Try,
)
from crossguard.resolver.syntax.children import code_children
from crossguard.resolver.syntax.lower_declarations import DeclarationLowering
from crossguard.resolver.syntax.lower_expressions import Rule


class StatementLowering(DeclarationLowering):
    def rules(self) -> dict[str, Rule]:
        return {
            **super().rules(),
            **dict.fromkeys(("statement_block", "ERROR"), self._block),
            **dict.fromkeys(("expression_statement", "else_clause"), self.unwrapped),
            **dict.fromkeys(("for_statement", "while_statement", "do_statement"), self._loop),
            **dict.fromkeys(("break_statement", "continue_statement"), lambda node: Jump(*node.byte_range)),
            **dict.fromkeys(("lexical_declaration", "variable_declaration"), self._lone_declaration),
            "labeled_statement": lambda node: self.field(node, "body"),
            "throw_statement": lambda node: Throw(*node.byte_range, self.unwrapped(node)),
            "return_statement": self._return,
            "if_statement": self._if,
            "switch_statement": self._switch,
            "for_in_statement": self._loop_over,
            "try_statement": self._try,
        }

    def _block(self, node: Syntax) -> Block:
        return Block(*node.byte_range, self.statements(node.named_children))

    def _lone_declaration(self, node: Syntax) -> AnyNode:
        return Block(*node.byte_range, self.statements([node]))

    def _return(self, node: Syntax) -> AnyNode:
        return Return(*node.byte_range, self.unwrapped(node) if code_children(node) else None)

    def _if(self, node: Syntax) -> AnyNode:
        test, then = self.field(node, "condition"), self.field(node, "consequence")
        return If(*node.byte_range, test, then, self.optional_field(node, "alternative"))

    def _switch(self, node: Syntax) -> AnyNode:
        cases = []
        for case in code_children(node.child_by_field_name("body") or node):
            test = self.optional_field(case, "value")
            inner = case.named_children if case.is_error else case.children_by_field_name("body")
            body = Block(test.end if test else case.start_byte, case.end_byte, self.statements(inner))
            cases.append(Case(*case.byte_range, test, body))
        return Switch(*node.byte_range, self.field(node, "value"), cases)

    def _loop(self, node: Syntax) -> AnyNode:
        body = node.child_by_field_name("body")
        head = self.statements([child for child in node.named_children if child != body])
        return Loop(*node.byte_range, head, self.field(node, "body"))

    def _loop_over(self, node: Syntax) -> AnyNode:
        pattern, items = node.child_by_field_name("left"), self.field(node, "right")
        bindings = self.bindings(pattern, (ELEMENT,)) if pattern else []
        head = Declare((pattern or node).start_byte, items.end, DeclareKind.CONSTANT, bindings, None, items)
        return Loop(*node.byte_range, [head], self.field(node, "body"))

    def _try(self, node: Syntax) -> AnyNode:
        catch, final = node.child_by_field_name("handler"), node.child_by_field_name("finalizer")
        return Try(
            *node.byte_range,
            self._clause(node),
            catch and self._handler(catch),
            final and self._clause(final),
        )

    def _handler(self, node: Syntax) -> Block:
        statements = self._clause(node).statements
        if caught := node.child_by_field_name("parameter"):
            declare = Declare(*caught.byte_range, DeclareKind.VARIABLE, self.bindings(caught), None, None)
            statements = [declare, *statements]
        return Block(*node.byte_range, statements)

    def _clause(self, node: Syntax) -> Block:
        body = self.field(node, "body")
        return body if isinstance(body, Block) else Block(body.start, body.end, [body])
