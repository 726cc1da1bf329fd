"""What OpenCL's C declarations leave out: the type of each macro and of each query's answer."""

import re

from facts import Facts

HEADINGS = {"error codes": "cl_status", "command execution status": "cl_execution_status"}
CPP_TYPES = {
    "string": "[]char",
    "size_type": "u64",
    "size_t_array": "[]u64",
    "unsigned char": "u8",
    "luid_array": "[]u8",
    "uuid_array": "[]u8",
    "void*": "*void",
    "void**": "[]*void",
    "vector<vector<unsigned char>>": "[]*void",
    "cl_int": "i32",
    "cl_uint": "u32",
    "cl_ulong": "u64",
    "Buffer": "cl_mem",
    "CommandQueue": "cl_command_queue",
    "Context": "cl_context",
    "Device": "cl_device_id",
    "DeviceCommandQueue": "cl_command_queue",
    "Memory": "cl_mem",
    "Program": "cl_program",
}


def groups(headers: list[str], facts: Facts) -> dict[str, str]:
    """The type of each macro, from the one-line comment that heads its run of definitions."""
    found = {}
    for text in headers:
        group = ""
        for line in text.splitlines():
            if macro := re.match(r"#define\s+(\w+)", line):
                found[macro[1]] = group
            elif line.startswith(("/**", "typedef", "extern")):
                group = ""
            elif heading := re.match(r"/\* *(.*?) *\*/", line):
                first = heading[1].partition(" ")[0]
                if first in facts.aliases:
                    group = first
                elif first.startswith("cl_") or heading[1].lower() in HEADINGS:
                    group = HEADINGS.get(heading[1].lower(), "")
    return found | {name: query for query, names in facts.answers.items() for name in names}


def answers(bindings: str) -> dict[str, dict[str, str]]:
    """Reads the C++ bindings' lists of `F(query type, query, answer type)`."""
    found: dict[str, dict[str, str]] = {}
    entry = r"(?:\bF|CL_HPP_DECLARE_PARAM_TRAITS_)\((cl_\w+), *(CL_\w+), *([^)]+?) *\)"
    for query, name, answer in re.findall(entry, bindings):
        found.setdefault(query, {})[name] = spell(re.sub(r"\w+::", "", answer))
    return found


def spell(cpp: str) -> str:
    if cpp in CPP_TYPES:
        return CPP_TYPES[cpp]
    if listed := re.fullmatch(r"(?:vector|array)<([^,]+)(?:,.*)?>", cpp):
        return "[]" + spell(listed[1])
    return cpp
