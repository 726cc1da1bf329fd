"""Turns libclang's functions, and the types they reach, into facts."""

import re

from clang.cindex import Cursor, CursorKind, StorageClass, TranslationUnit, Type, TypeKind

from facts import Facts, Record, Signature

SIGNED = ("SCHAR", "SHORT", "INT", "LONG", "LONGLONG")
UNSIGNED = ("BOOL", "UCHAR", "USHORT", "UINT", "ULONG", "ULONGLONG")
SCALARS = {
    **dict.fromkeys(SIGNED, "i"),
    **dict.fromkeys(UNSIGNED, "u"),
    **dict.fromkeys(("FLOAT", "DOUBLE"), "f"),
}
WORDS = {"VOID": "void", "CHAR_S": "char", "FUNCTIONPROTO": "fn", "FUNCTIONNOPROTO": "fn"}
# These say no more than their width does.
PLAIN_ALIAS = re.compile(r"(__|cu)?u?int(\d+|ptr)_t|size_t|cl_u?(char|short|int|long)")


class Reader:
    def __init__(self, facts: Facts) -> None:
        self.facts = facts

    def read(self, unit: TranslationUnit, prefix: re.Pattern[str]) -> None:
        for cursor in unit.cursor.get_children():
            if not prefix.match(cursor.spelling):
                continue
            if cursor.kind == CursorKind.FUNCTION_DECL:
                self.function(cursor)
            elif cursor.kind in (CursorKind.TYPEDEF_DECL, CursorKind.ENUM_DECL):
                # The overlay and OpenCL's answers name types that no function mentions.
                target = cursor.type.get_canonical()
                if target.kind == TypeKind.ENUM or self.facts.answers:
                    self.spell_data(cursor.type)

    def spell_data(self, ty: Type) -> None:
        target = ty.get_canonical()
        if target.get_pointee().kind != TypeKind.FUNCTIONPROTO and target.kind != TypeKind.VECTOR:
            self.spell(ty)

    def function(self, cursor: Cursor) -> None:
        if cursor.storage_class == StorageClass.STATIC or cursor.spelling in self.facts.functions:
            return
        params = tuple(
            (param.spelling or f"arg{index}", self.spell(param.type).removeprefix("const "))
            for index, param in enumerate(cursor.get_arguments())
        )
        self.facts.functions[cursor.spelling] = Signature(self.spell(cursor.result_type), params)

    def spell(self, ty: Type, place: str = "") -> str:
        """`place` names a struct, union or enum that has no name of its own."""
        return ("const " if ty.is_const_qualified() else "") + self.unqualified(ty, place)

    def unqualified(self, ty: Type, place: str) -> str:
        kind = ty.kind.name
        if kind in SCALARS:
            return f"{SCALARS[kind]}{8 * ty.get_size()}"
        if kind in WORDS:
            return WORDS[kind]
        match kind:
            case "ELABORATED":
                return self.unqualified(ty.get_named_type(), place)
            case "POINTER":
                return "*" + self.spell(ty.get_pointee(), place)
            case "CONSTANTARRAY":
                return f"[{ty.element_count}]{self.spell(ty.element_type, place)}"
            case "INCOMPLETEARRAY":
                return "*" + self.spell(ty.element_type, place)
            case "TYPEDEF":
                return self.alias(ty.get_declaration())
            case "RECORD":
                return self.record(ty, tag(ty) or place)
            case "ENUM":
                return self.enum(ty.get_declaration(), tag(ty) or place)
        raise ValueError(f"cannot describe the type {ty.spelling} ({kind})")

    def alias(self, cursor: Cursor) -> str:
        name: str = cursor.spelling
        if name in self.facts.aliases:
            return name
        target = self.spell(cursor.underlying_typedef_type, name)
        if target == name or PLAIN_ALIAS.fullmatch(name):
            return target
        self.facts.aliases[name] = target
        return name

    def record(self, ty: Type, name: str) -> str:
        if ty.get_size() >= 0 and name not in self.facts.records:
            union = ty.get_declaration().kind == CursorKind.UNION_DECL
            kind = "union" if union else "struct"
            # Entered first, because a struct may point at its own kind.
            self.facts.records[name] = Record(kind, ty.get_size(), ty.get_align(), ())
            fields = []
            for member in ty.get_fields():
                if not member.is_bitfield():
                    label = member.spelling if member.spelling.isidentifier() else ""
                    offset = member.get_field_offsetof() // 8
                    spelled = self.spell(member.type, f"{name}.{label or offset}")
                    fields.append((label, offset, spelled))
            self.facts.records[name] = Record(kind, ty.get_size(), ty.get_align(), tuple(fields))
        return name

    def enum(self, cursor: Cursor, name: str) -> str:
        if name not in self.facts.enums:
            self.facts.enums[name] = self.spell(cursor.enum_type)
            self.facts.constants[name] = {
                child.spelling: child.enum_value
                for child in cursor.get_children()
                if child.kind == CursorKind.ENUM_CONSTANT_DECL
            }
        return name


def tag(ty: Type) -> str:
    name: str = ty.get_declaration().spelling
    return name if name.isidentifier() else ""
