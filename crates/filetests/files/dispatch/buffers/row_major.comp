// test run
// run: 1.0 2.0 3.0 4.0 5.0 6.0 0*10 1 -> 1.0 20.0 3.0 40.0 5.0 60.0 0*2 1.0 3.0 5.0 0 2.0 4.0 6.0 0 1 4.0
// A row-major matrix is copied whole, and indexed by a column and a row that are only known at run time.
#version 450
layout(binding = 0) buffer Data { layout(row_major) mat2x3 rows; mat2x3 columns; int i; float entry; };
void main() {
    columns = rows;
    entry = rows[i][i];
    rows[i] *= 10.0;
}
