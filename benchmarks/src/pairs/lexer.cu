enum State { BETWEEN, WORD, NUMBER, QUOTED, ESCAPED };

extern "C" __global__ void lexer(const unsigned char* __restrict__ text, const int* __restrict__ starts,
        int* __restrict__ counts, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    State state = BETWEEN;
    int tokens = 0;
    for (int at = starts[i], end = starts[i + 1]; at < end; at++) {
        int c = text[at];
        bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_', digit = c >= '0' && c <= '9';
        bool continues = (state == WORD && (letter || digit)) || (state == NUMBER && (digit || c == '.'));
        if (state == QUOTED) {
            state = c == '\\' ? ESCAPED : c == '"' ? BETWEEN : QUOTED;
        } else if (state == ESCAPED) {
            state = QUOTED;
        } else if (!continues) {
            state = letter ? WORD : digit ? NUMBER : c == '"' ? QUOTED : BETWEEN;
            tokens += c != ' ' && c != '\t';
        }
    }
    counts[i] = tokens;
}
