from typing import Any

from . import _native
from ._call import Call, Operand
from ._context import Device, context_for
from ._libraries import Array, library_of


def _dtype_name(dtype: Any) -> str:
    """Of NumPy's, PyTorch's or a text."""
    return str(library_of(None).module.dtype(str(dtype)[6:] if str(dtype).startswith("torch.") else dtype))


class HashTable:
    """A map on a device, worked on in bulk. Each call has the effect of a loop over its keys in order.

    Keys are integers of 32 or 64 bits, and values those or reals. It holds up to `capacity` pairs, which then fill the
    share `load` of its slots.
    """

    def __init__(
        self, capacity: int, key: Any = "int64", value: Any = "int64", *, load: float = 0.5, device: Device = None
    ) -> None:
        self._context = context_for(device)
        self._key = _dtype_name(key)
        self._value = _dtype_name(value)
        self._table: _native.HashTable = Call(self._context)(_native.hash_table, self._key, self._value, capacity, load)

    def _values(self, call: Call, values: Array) -> Operand:
        return call.unchanged(values, self._value) if "int" in self._value else call.take(values, self._value)

    def __len__(self) -> int:
        return self._table.size

    @property
    def capacity(self) -> int:
        """The most pairs that it can hold."""
        return self._table.capacity

    def insert(self, keys: Array, values: Array, *, add: bool = False) -> int:
        """Sets each key's value, or with `add` adds to its integer. Returns how many keys are new. Raises TableFull."""
        call = Call(self._context, keys, values)
        pairs = call.unchanged(keys, self._key), self._values(call, values)
        return int(call(_native.hash_insert, self._table, pairs[0].handle, pairs[1].handle, add))

    def find(self, keys: Array, default: float = 0) -> tuple[Array, Array]:
        """Each key's value, or else `default`; and whether each is there."""
        call = Call(self._context, keys)
        wanted, absent = call.unchanged(keys, self._key), self._values(call, [default])
        values, found = call.output(wanted.shape, self._value), call.output(wanted.shape, "bool")
        call(_native.hash_find, self._table, wanted.handle, absent.handle, values.handle, found.handle)
        return call.result(values), call.result(found)

    def erase(self, keys: Array) -> int:
        """Returns how many pairs it removed."""
        call = Call(self._context, keys)
        return int(call(_native.hash_erase, self._table, call.unchanged(keys, self._key).handle))

    def clear(self) -> None:
        """Removes every pair."""
        Call(self._context)(_native.hash_clear, self._table)

    def items(self, like: Array = None) -> tuple[Array, Array]:
        """All keys in order, and their values. They are NumPy's arrays, or of the library and device of `like`."""
        call = Call(self._context, like)
        keys, values = call.output([len(self)], self._key), call.output([len(self)], self._value)
        call(_native.hash_entries, self._table, keys.handle, values.handle)
        return call.result(keys), call.result(values)
