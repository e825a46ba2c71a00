
f1 = pow(x, -2) * z + pow(a, 4) + 98765432109876. * pow(a, 25) + 4. / 3. * z * pow(a, 3) +
     2. / 3. * pow(z, 2) * pow(a, 2) + 4. / 27. * pow(z, 3) * a + 1. / 81. * pow(z, 4) -
     8 * y * pow(a, 3) - 8 * y * z * pow(a, 2) - 8. / 3. * y * pow(z, 2) * a -
     8. / 27. * y * pow(z, 3) + 24 * pow(y, 2) * pow(a, 2) + 16 * pow(y, 2) * z * a +
     8. / 3. * pow(y, 2) * pow(z, 2) - 32 * pow(y, 3) * a - 32. / 3. * pow(y, 3) * z +
     16 * pow(y, 4) + 5. / 7. * pow(y, 6) + 4 * x * pow(a, 3) + 4 * x * z * pow(a, 2) +
     4. / 3. * x * pow(z, 2) * a + 4. / 27. * x * pow(z, 3) - 24 * x * y * pow(a, 2) +
     100000000000000000000000000000000000000000000000000000000000000000000 0000000000000007. /
         300000000000000000000000000000000000000000000000000000 000000000000000000000000000001. *
         x * y * z -
     16 * x * y * z * a - 8. / 3. * x * y * pow(z, 2) + 48 * x * pow(y, 2) * a +
     16 * x * pow(y, 2) * z - 32 * x * pow(y, 3) - 15. / 7. * x * pow(y, 4) * b +
     6 * pow(x, 2) * pow(a, 2) + 4 * pow(x, 2) * z * a + 2. / 3. * pow(x, 2) * pow(z, 2) -
     24 * pow(x, 2) * y * a - 8 * pow(x, 2) * y * z + 24 * pow(x, 2) * pow(y, 2) +
     15. / 7. * pow(x, 2) * pow(y, 2) * pow(b, 2) - 5. / 7. * pow(x, 3) * pow(b, 3) +
     4 * pow(x, 3) * a + 4. / 3. * pow(x, 3) * z - 8 * pow(x, 3) * y + pow(x, 4);

f2 = 1. / 7. * atan2_(y, x) - pow(tanh_(y), 3) + 3. / 200000. * exp(1) * z -
     1. / 3. / (sqrt_(pow(a, 2) + pow(y, 2) + pow(x, 2))) * sin_(1. / 3. * pi_ * x * z) *
         exp(-1. / 2. * pow(a, 3) - 1. / 2. * pow(y, 2) * a - 1. / 2. * pow(x, 2) * a) * pi_ * z -
     1 / (sqrt_(pow(a, 2) + pow(y, 2) + pow(x, 2))) * cos_(1. / 3. * pi_ * x * z) *
         exp(-1. / 2. * pow(a, 3) - 1. / 2. * pow(y, 2) * a - 1. / 2. * pow(x, 2) * a) * x * a -
     1 / (pow(sqrt_(pow(a, 2) + pow(y, 2) + pow(x, 2)), 3)) * cos_(1. / 3. * pi_ * x * z) *
         exp(-1. / 2. * pow(a, 3) - 1. / 2. * pow(y, 2) * a - 1. / 2. * pow(x, 2) * a) * x +
     1 / (sqrt_(pi_) + sqrt_(pi_) * pow(x, 2) * b) * sqrt_(2) * pow(sin_(-z + y), 2) * x * b -
     2. / 3. / (pow(b + x, 5. / 3.));
