"""fewop.compile, and calls of a Kernel."""

import ctypes
import gc
import inspect
import signal
import sys
import threading
import tracemalloc
from fractions import Fraction
from pathlib import Path

import fewop
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

CORPUS = Path(__file__).parents[2] / "bench" / "corpus"
RANDOM = np.random.default_rng(1)


@pytest.fixture(scope="module")
def kernel():
    return fewop.compile("f = x*y + z", math="strict")


@pytest.fixture(scope="module")
def pair():
    return fewop.compile("s = x + y; d = x - y")


def test_numbers_by_position_and_keyword(kernel, pair):
    assert kernel(2.0, 3.0, 4.0) == kernel(2, z=4, y=3) == kernel(True, np.float64(6), 4) == 10
    assert type(kernel(2, 3, 4)) is float
    assert kernel(Fraction(1, 2), np.int8(4), np.array(1.0)) == 3
    assert pair(5, 3) == (8, 2)
    assert (kernel.inputs, pair.outputs) == (("x", "y", "z"), ("s", "d"))
    assert list(inspect.signature(kernel).parameters) == ["x", "y", "z"]
    assert fewop.compile("2*out")(out=4) == 8
    assert fewop.compile("1/4")() == 0.25


@pytest.mark.parametrize(
    "arguments, keywords, error, message",
    [
        ((1, 2), {}, TypeError, "'z' is missing"),
        ((1, 2, 3, 4), {}, TypeError, "takes 3 arguments, but got 4"),
        ((1, 2, 3), {"x": 1}, TypeError, "'x' is given twice"),
        ((1, 2, 3), {"w": 1}, TypeError, "no argument 'w'"),
        ((1, 2, "3"), {}, TypeError, "'z' is of type"),
        ((1, 2j, 3), {}, TypeError, "'y' is of type complex"),
        ((1, np.ones(2, np.longdouble), 3), {}, TypeError, "float64 cannot hold"),
        ((1, 2, None), {}, TypeError, "NoneType"),
        ((1, 2, 10**400), {}, OverflowError, "too large"),
        ((np.ma.masked_less([1.0, 2.0], 2), 2, 3), {}, TypeError, "mask"),
        ((np.ones(2), np.ones(3), 1), {}, ValueError, r"\(3,\) cannot be broadcast"),
        ((np.ones(2), 1, 1), {"out": np.ones(3)}, ValueError, "cannot be broadcast"),
        ((np.ones(2), 1, 1), {"out": np.ones(1)}, ValueError, "out has shape"),
        ((np.ones(2), 1, 1), {"out": np.ones(2, int)}, TypeError, "cannot hold"),
        ((np.ones(2), 1, 1), {"out": np.broadcast_to(1.0, 2)}, ValueError, "read-only"),
        ((np.ones(2), 1, 1), {"out": [0.0, 0.0]}, TypeError, "out must be"),
    ],
)
def test_bad_calls(kernel, arguments, keywords, error, message):
    with pytest.raises(error, match=message):
        kernel(*arguments, **keywords)


def test_errors_have_a_place():
    with pytest.raises(fewop.FormulaError, match="line 2, column 9") as caught:
        fewop.compile("f = x\ng = y + * 2")
    assert (caught.value.line, caught.value.column) == (2, 9)
    with pytest.raises(ValueError, match="'safe', 'strict', 'fast'"):
        fewop.compile("x", math="loose")
    with pytest.raises(ValueError, match="effort"):
        fewop.compile("x", effort=7)
    with pytest.raises(TypeError, match="efort"):
        fewop.compile("x", efort=1)


def test_options(tmp_path):
    (tmp_path / "f.wl").write_text("Cos[x] 3")
    assert fewop.compile(tmp_path / "f.wl")(0) == 3
    assert fewop.compile("Sin[x]^2 + 2 y", dialect="mathematica")(0, 2) == 4
    chosen = fewop.compile("f = x - y; g = x", inputs=["y", "x"], outputs="f", parameters=["y"])
    assert chosen(1, 5) == 4
    assert fewop.compile("x + 1", isa="interp").isa == "interp"
    slopes = fewop.compile("f = x*y^2", jacobian=["x", "y"])
    assert dict(zip(slopes.outputs, slopes(2, 3))) == {"f": 18, "df_dx": 9, "df_dy": 12}


def random_view(shape):
    """Broadcastable to `shape`, in any type, order and spacing."""
    shape = [length if RANDOM.random() < 0.75 else 1 for length in shape]
    shape = shape[RANDOM.integers(0, len(shape) + 1) * (RANDOM.random() < 0.3) :]
    steps = RANDOM.choice([1, 1, 2, -1], len(shape))
    order = RANDOM.permutation(len(shape))
    dtype = RANDOM.choice(["f8", "f8", "f4", ">f8", "i8", "i4", "u1", "?"])
    whole = RANDOM.integers(0, 9, [shape[axis] * abs(steps[axis]) for axis in order]).astype(dtype)
    return whole.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]


@pytest.mark.parametrize("dtype", [None, "float32"])
def test_any_arrays_broadcast_as_in_numpy(dtype):
    kernel = fewop.compile("x*y + z", dtype=dtype)
    for _ in range(400):
        shape = RANDOM.choice([0, 1, 2, 3, 7, 150], RANDOM.integers(0, 4), p=[0.04] + [0.192] * 5)
        x, y, z = (random_view(np.minimum(shape, 150 if len(shape) < 3 else 9)) for _ in range(3))
        wanted = x.astype(float) * y + z
        result = kernel(x, y, z)
        assert_array_equal(result, wanted, strict=False)
        assert np.shape(result) == wanted.shape
        assert result.dtype == (dtype or ("f4" if np.result_type(x, y, z) == "f4" else "f8"))


@pytest.mark.parametrize("shape", [(700, 900), (3, 100_003), (100_003, 3), (50, 60, 70)])
def test_large_grids_of_mixed_types(kernel, shape):
    x = RANDOM.integers(0, 99, shape[:-1] + (1,))
    y, z = RANDOM.integers(0, 99, shape[-1]).astype("f4"), RANDOM.random(shape)
    assert_array_equal(kernel(x, y, z), x * y + z)
    assert_array_equal(kernel(1.0 * x, 2, z), x * 2 + z)


def test_types_follow_numpy(kernel):
    single = np.ones(100_000, np.float32)
    assert_array_equal(kernel(single, 2.0, 1), 3 * single, strict=True)
    assert kernel(single, np.float64(2), 1).dtype == np.float64
    assert kernel([1, 2], 2, 1).tolist() == [3.0, 5.0]
    assert fewop.compile("x + 1", dtype=np.float64)(single).dtype == np.float64
    assert fewop.compile("x + 1", dtype=np.float32)(2**24) == 2**24


def test_results_are_fresh_and_keep_the_memory_order():
    x = np.asfortranarray(RANDOM.random((30, 40)))
    first, second = fewop.compile("f = x; g = x")(x)
    assert first.flags.f_contiguous and first.flags.owndata
    assert not np.shares_memory(first, x) and not np.shares_memory(first, second)


def test_unaligned_arrays(kernel):
    records = np.zeros(50, [("tag", "u1"), ("value", "f8")])
    records["value"] = np.arange(50)
    kernel(records["value"], 2, 1, out=records["value"])
    assert_array_equal(records["value"], 2 * np.arange(50) + 1)


def test_out(kernel, pair):
    x = np.arange(4.0)
    for out in np.empty(4), np.empty((3, 4)), np.empty(8, "f4")[::-2], np.empty(4, complex):
        assert kernel(x, 2, 1, out=out) is out
        assert_array_equal(out, np.broadcast_to(2 * x + 1, out.shape))
    assert kernel(1, 2, 3, out=np.empty(())) == 5
    total, difference = pair(x, 1, out=(None, out := np.empty(4)))
    assert difference is out and (total - difference == 2).all()


@pytest.mark.parametrize(
    "read, written",
    [np.s_[:, :], np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[::-1, :], np.s_[:1, :], np.s_[::2, 1::2]],
)
def test_out_may_overlap_the_inputs(kernel, read, written):
    data, wanted = np.arange(5000.0), np.arange(5000.0)
    wanted[written] = wanted[read] * 2 + 1
    kernel(data[read], 2, 1, out=data[written])
    assert_array_equal(data, wanted)


def test_outputs_may_replace_each_others_inputs(pair):
    x, y = np.arange(5000.0), np.ones(5000)
    pair(x, y, out=(y, x))
    assert_array_equal([y, x], [np.arange(5000) + 1, np.arange(5000) - 1])


def test_more_operands_than_numpy_has_room_for():
    kernel = fewop.compile(";".join(f"f{i} = x{i} + {i}" for i in range(600)))
    assert kernel(*range(600)) == tuple(range(0, 1200, 2))
    assert_array_equal(kernel(*np.zeros((600, 3))), np.repeat(np.arange(600)[:, None], 3, 1))


def test_a_call_runs_no_python(pair):
    frames = []
    x = np.ones(3)
    sys.setprofile(lambda frame, event, _: frames.append(frame) if event == "call" else None)
    pair(1.0, y=2), pair(x, 2.0)
    sys.setprofile(None)
    assert not frames


def test_calls_leak_nothing(kernel, pair):
    x, short, out = np.ones(3), np.ones(2), np.ones(3, "f4")

    def exercise():
        for _ in range(2000):
            pair(1.5, y=2), pair(x, [1, 2, 3]), kernel(x, 1, Fraction(1), out=out)
            for bad in (x, short, 1), (x, "", 1), (x,):
                try:
                    kernel(*bad)
                except (TypeError, ValueError):
                    pass

    exercise()
    counts = [sys.getrefcount(item) for item in (x, out, x.dtype, out.dtype)]
    tracemalloc.start()
    exercise()
    leaked = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert leaked < 20_000
    assert counts == [sys.getrefcount(item) for item in (x, out, x.dtype, out.dtype)]


def test_other_threads_run_during_a_call():
    kernel = fewop.compile("sin(x)", threads=1)
    x = np.ones(1_000_000)
    gate, passed = threading.Lock(), []
    gate.acquire()
    thread = threading.Thread(target=lambda: (gate.acquire(), passed.append(True)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only the call itself can let the thread run
    try:
        thread.start()
        gate.release()
        for _ in range(1000):
            if not passed:
                kernel(x)
        assert passed
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def test_a_signal_ends_the_search():
    class Interrupt(Exception):
        pass

    def interrupt(*_):
        raise Interrupt

    text = (CORPUS / "res_7_4.expr").read_text()
    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.05)
    try:
        with pytest.raises(Interrupt):
            fewop.compile(text, effort=3)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_display():
    kernel = fewop.compile("`a<b` = x*y + x*z")
    assert (kernel.statistics.before.operations, kernel.statistics.after.operations) == (3, 2)
    assert "(x, y, z) -> a<b: 2 operations from 3" in repr(kernel)
    assert "a&lt;b" in kernel._repr_html_()
    assert "<th>operations</th><td>3</td><td>2</td>" in kernel._repr_html_()


def test_pointers_keep_their_kernel():
    function = fewop.compile("s = x + y; d = x - y").ctypes
    scalar = fewop.compile("x - 2*y").scalar_ctypes
    gc.collect()
    out = (ctypes.c_double * 2)()
    function((ctypes.c_double * 2)(5, 3), out)
    assert (list(out), scalar(5, 1)) == ([8, 2], 3)


def test_numba(pair):
    numba = pytest.importorskip("numba")
    function, scalar = pair.ctypes, fewop.compile("x - 2*y").scalar_ctypes

    @numba.njit
    def both(values):
        out = np.empty(2)
        function(values.ctypes, out.ctypes)
        return scalar(out[0], out[1])

    assert both(np.array([5.0, 3.0])) == 4


def test_scipy():
    from scipy import integrate, optimize

    bell = fewop.compile("input x, a; exp(-a*x^2)").low_level_callable()
    gc.collect()
    assert_allclose(integrate.quad(bell, -np.inf, np.inf, args=(4,))[0], np.sqrt(np.pi) / 2)
    assert_allclose(
        integrate.dblquad(fewop.compile("input y, x; x*y^2").low_level_callable(), 0, 1, 0, 3)[0],
        4.5,
    )
    x = np.linspace(0, 1, 20)
    model = fewop.compile("input x, a, b; a*exp(b*x)")
    assert_allclose(optimize.curve_fit(model, x, 2 * np.exp(-x))[0], [2, -1], rtol=1e-6)
