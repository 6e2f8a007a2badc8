// test target
// run: 1.0 2.0 3.0 4.0 5.0 6.0 0.0*6 -> 1.0 20.0 3.0 40.0 5.0 60.0 1.0 2.0 3.0 4.0 5.0 6.0
// A matrix that is stored by rows is read and written by columns.
#version 450
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { layout(row_major) mat2x3 rows; mat3x2 columns; };
void main() {
    columns = transpose(rows);
    rows[int(rows[0][0])] *= 10.0;
}
