"""The signs that symbol fonts draw in the place of letters, by each letter's code."""

UNKNOWN_SYMBOL = "\ufffd"
PRIVATE_BASE = 0xF000  # word processors add this to the codes of such fonts

_SYMBOL = (
    " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"
    + "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"
    + UNKNOWN_SYMBOL * 33
    + "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪"
    + UNKNOWN_SYMBOL
    + "⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"
)
SYMBOL = dict(enumerate(_SYMBOL, ord(" ")))
WINGDINGS = {
    **dict(zip(b" (*CDFJKLlmnopqrtuvx", " ☎✉👍👎☞☺😐☹●❍■□□❑❒⧫◆❖⌧", strict=True)),
    **dict(zip(b"\x9f\xa1\xa7\xa8\xab\xd8\xdf\xe0\xe1\xe2", "•○▪☐★➢←→↑↓", strict=True)),
    **dict(zip(b"\xe7\xe8\xe9\xea\xef\xf0\xf3\xfb\xfc\xfd\xfe", "←→↑↓⇦⇨⇔✗✓☒☑", strict=True)),
}
